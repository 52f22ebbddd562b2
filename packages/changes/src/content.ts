import { posix } from "node:path";
import type { Blob } from "./blobs.ts";
import { type Bytes, decode } from "./git.ts";
import { MOST_FILE_BYTES } from "./limits.ts";
import { type Entry, type Side, sidesOf } from "./patch.ts";

/** What a file turns out to hold. `oversize` is text too large to compare; `unclear` may be text or hide some. */
export type Content = "text" | "binary" | "oversize" | "unclear";

/** As much as git itself looks at, and more than the longest target of a symlink. */
export const SAMPLE_BYTES = 8_000;

const BINARY_EXTENSIONS: ReadonlySet<string> = new Set(
  `png apng jpg jpeg gif webp avif heic heif jxl bmp ico icns cur tif tiff psd xcf tga dds exr hdr ktx ktx2 svgz sketch
  mp3 mp4 m4a m4v mov avi mkv webm ogg ogv oga opus wav flac aac aiff mid midi mpg mpeg wmv woff woff2 ttf ttc otf eot
  pdf ai doc docx xls xlsx ppt pptx odt ods odp epub zip gz tgz bz2 xz zst br lz4 7z rar tar jar war aar apk whl nupkg
  deb rpm dmg iso img exe dll so dylib a o lib class wasm pyc mo bin dat db sqlite sqlite3 parquet avro orc arrow npy
  npz h5 pb onnx pt safetensors tflite glb fbx blend stl der p12 pfx jks keystore gpg pcap pcapng lockb ds_store`.split(
    /\s+/,
  ),
);

/** UTF-16 and random bytes are about half such characters; source code with a few NUL bytes is far below. */
const MOST_ODD_SHARE_OF_TEXT = 0.25;
const MOST_NUL_SHARE_OF_PLAIN_TEXT = 0.1;
const ODD = /[^\P{Cc}\s]|\uFFFD/gu;

export function hasBinaryName(name: Bytes): boolean {
  return BINARY_EXTENSIONS.has(/\.([^.]+)$/.exec(posix.basename(name))?.[1]?.toLowerCase() ?? "");
}

/**
 * Content alone cannot make a file binary, since a comment in a script can hold any bytes. Its name must agree,
 * or the base must already have a binary file there.
 */
export function contentOf(entry: Entry, blobOf: (side: Side) => Blob): Content {
  const sides = sidesOf(entry).filter((side) => side.kind === "file" && blobOf(side).size > 0);
  if (sides.every((side) => isText(side, blobOf(side)))) {
    return sides.some((side) => blobOf(side).size > MOST_FILE_BYTES) ? "oversize" : "text";
  }
  const binaryBefore = sides.find((side) => side === entry.before)?.name;
  const isBinary = (side: Side): boolean =>
    !isText(side, blobOf(side)) && (hasBinaryName(side.name) || (side.name === binaryBefore && !isUtf16(blobOf(side))));
  return sides.every(isBinary) ? "binary" : "unclear";
}

function isText(side: Side, blob: Blob): boolean {
  // The sample may end within a character.
  const text = decode(blob.start).replace(/\uFFFD$/, "");
  const odd = text.match(ODD) ?? [];
  if (!hasBinaryName(side.name)) return odd.length <= text.length * MOST_ODD_SHARE_OF_TEXT;
  // Pictures and documents often open with pages of readable metadata, so more is asked of a file with such a name.
  return odd.every((character) => character === "\0") && odd.length <= text.length * MOST_NUL_SHARE_OF_PLAIN_TEXT;
}

function isUtf16(blob: Blob): boolean {
  return /^(\xFF\xFE|\xFE\xFF)/.test(blob.start);
}
