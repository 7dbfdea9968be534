// Requests to the REST API.

import { dropToken, storedToken } from "./session.js";

/** An error to show to the user. Its status is 0 if the server could not be reached. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function send(path, { query = null, headers = {}, token = storedToken(), ...options }) {
  const url = `v1/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
  headers = { ...headers, Authorization: `Bearer ${token}` };
  const response = await fetch(url, { ...options, headers, cache: "no-store" });
  if (response.ok) return response;
  if (response.status === 401 && token === storedToken()) dropToken();
  const problem = await response.json().catch(() => ({}));
  if (!problem.detail && [502, 503, 504].includes(response.status)) throw new Error("From a proxy");
  throw new ApiError(response.status, problem.detail ?? `The server answered ${response.status}.`);
}

/** Make a request, and `read` all of its answer. */
export async function request(path, options = {}, read = (response) => response.text()) {
  try {
    return await read(await send(path, options));
  } catch (error) {
    const left = options.signal?.aborted && options.signal.reason.name !== "TimeoutError";
    if (error instanceof ApiError || left) throw error;
    throw new ApiError(0, "The server cannot be reached.");
  }
}

export const json = (path, options) => request(path, options, (response) => response.json());
