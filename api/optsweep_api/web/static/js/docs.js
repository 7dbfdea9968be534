// The API's documentation, signed in with the page's token if there is one.

import { storedToken } from "./session.js";

const swagger = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger",
  defaultModelsExpandDepth: 0,
  validatorUrl: null, // The default is a service on the internet.
  onComplete: () => storedToken() && swagger.preauthorizeApiKey("HTTPBearer", storedToken()),
});
