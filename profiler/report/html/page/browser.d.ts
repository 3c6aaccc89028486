/* What browsers have, and TypeScript 4.8 does not know of. */
interface DecompressionStream extends ReadableWritablePair<Uint8Array, Uint8Array> {}
declare var DecompressionStream: {
    prototype: DecompressionStream;
    new (format: 'deflate' | 'deflate-raw' | 'gzip'): DecompressionStream;
};
