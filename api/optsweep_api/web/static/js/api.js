// Requests to the REST API.

import { signOut, storedToken } from "./session.js";

/** An error to show to the user. Its status is 0 if the server could not be reached. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function request(path, { query, ...options } = {}) {
  const url = `v1/${path}${query ? `?${new URLSearchParams(query)}` : ""}`;
  const headers = { Authorization: `Bearer ${storedToken()}` };
  const response = await fetch(url, { ...options, headers }).catch((error) => {
    throw options.signal?.aborted ? error : new ApiError(0, "The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) signOut();
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.detail ?? `The server answered ${response.status}.`);
}

export const json = async (path, options) => (await request(path, options)).json();
export const text = async (path, options) => (await request(path, options)).text();
