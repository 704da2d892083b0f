/**
 * A service worker that adds two headers to every response, and stores nothing.
 *
 * A browser lets a page share memory with a worker only if the page has these headers. Many static hosts cannot be
 * told to send them.
 */

const worker = self as unknown as ServiceWorkerGlobalScope;

async function withHeaders(request: Request): Promise<Response> {
  const response = await fetch(request);
  if (response.status === 0) return response; // a redirect, which cannot be changed
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { status: response.status, statusText: response.statusText, headers });
}

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("fetch", (event) => {
  // Other pages in the same folder may embed things from other hosts, which these headers would forbid.
  const name = event.request.url.slice(worker.registration.scope.length).split(/[?#]/)[0] ?? "";
  if (["", "index.html", "python.js"].includes(name)) event.respondWith(withHeaders(event.request));
});
