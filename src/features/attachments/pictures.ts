// Gives the model a picture that it cannot take as it is.

/** Enough to read the text in a screenshot. */
const LONGEST_SIDE = 2500;
const TIMEOUT_SECONDS = 20;

/** A HEIC or AVIF photo, by the brand in its first box. */
export const isHeif = (bytes: Uint8Array) =>
  /^ftyp(hei[cxms]|hev[cx]|m[is]f1|avif)$/.test(String.fromCharCode(...bytes.subarray(4, 12)));

/** A smaller JPEG, the right way up. The library works in threads of its own, and refuses a pixel bomb. */
export async function scaleDown(bytes: Uint8Array): Promise<Uint8Array> {
  const { default: sharp } = await import("sharp");
  // Its cache would keep pictures in memory after they are purged.
  sharp.cache(false);
  return sharp(bytes, { autoOrient: true, failOn: "error" })
    .resize(LONGEST_SIDE, LONGEST_SIDE, { fit: "inside", withoutEnlargement: true })
    .flatten({ background: "white" })
    .jpeg({ quality: 85 })
    .timeout({ seconds: TIMEOUT_SECONDS })
    .toBuffer();
}
