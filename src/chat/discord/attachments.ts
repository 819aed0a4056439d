// The files and pictures on a Discord message.
import type { APIAttachment, APIUnfurledMediaItem } from "discord.js";
import type { AttachmentRef } from "../../domain/identity.js";

/** The last two serve Discord's copies of pictures from other sites. */
export const FILE_ORIGINS = [
  "https://cdn.discordapp.com",
  "https://media.discordapp.net",
  "https://images-ext-1.discordapp.net",
  "https://images-ext-2.discordapp.net",
];

const PREVIEW_PIXELS = 2000;

type Media = Pick<APIUnfurledMediaItem, "url" | "proxy_url" | "width" | "height" | "content_type">;

const mediaTypeOf = ({ content_type }: Media) => content_type?.split(";")[0] ?? "application/octet-stream";

export function attachmentOf(file: APIAttachment): AttachmentRef {
  const { filename: name, size, url } = file;
  const mediaType = mediaTypeOf(file);
  const isPicture = mediaType.startsWith("image/") || /\.hei[cf]$/i.test(name);
  return { name, mediaType, size, url, ...(isPicture && previewOf(file)) };
}

/** A picture in an embed or a component. Its own address may be any site, so Discord's copy is read. Its size is not given. */
export function pictureOf(media: Media): AttachmentRef {
  const url = media.proxy_url ?? media.url;
  return { name: nameIn(media.url), mediaType: mediaTypeOf(media), size: 0, url, ...previewOf(media) };
}

/** A file in a component. The media proxy serves only pictures and videos, so its own address is read. */
export function fileOf(media: Media, name = nameIn(media.url), size = 0): AttachmentRef {
  return { name, mediaType: mediaTypeOf(media), size, url: media.url };
}

const nameIn = (url: string) => /\/([^/]+\.\w+)$/.exec(url.replace(/[?#].*/s, ""))?.[1] ?? "image";

/** The media proxy converts and scales a picture as its query asks. */
function previewOf({ proxy_url: address, width, height }: Media): Pick<AttachmentRef, "previewUrl"> {
  if (!address || !URL.canParse(address)) return {};
  const url = new URL(address);
  url.searchParams.set("format", "jpeg");
  if (width && height) {
    const scale = Math.min(1, PREVIEW_PIXELS / Math.max(width, height));
    url.searchParams.set("width", String(Math.max(1, Math.round(width * scale))));
    url.searchParams.set("height", String(Math.max(1, Math.round(height * scale))));
  }
  return { previewUrl: url.href };
}
