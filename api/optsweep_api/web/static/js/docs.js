// The API's documentation. Its calls carry the page's token, which it never holds or shows.

import { onSessionChange, storedToken } from "./session.js";

globalThis.SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger",
  defaultModelsExpandDepth: 0,
  validatorUrl: null, // The default is a service on the internet.
  showMutatedRequest: false,
  requestInterceptor: (request) => {
    const token = storedToken() && { Authorization: `Bearer ${storedToken()}` };
    return { ...request, headers: { ...token, ...request.headers } };
  },
});

onSessionChange(() => location.reload()); // Earlier answers go too.
