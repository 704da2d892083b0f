/** Files on their way between the user's disk and Python. In a message they travel as Base64. */

import { h } from "./dom";
import type { Base64 } from "./protocol";

export function fromBase64(base64: Base64): Uint8Array<ArrayBuffer> {
  const characters = atob(base64);
  return new Uint8Array(characters.length).map((_, place) => characters.charCodeAt(place));
}

export function toBase64(file: Blob): Promise<Base64> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export function offerDownload(name: string, contents: Base64): void {
  const href = URL.createObjectURL(new Blob([fromBase64(contents)], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
