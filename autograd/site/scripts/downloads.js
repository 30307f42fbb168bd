// Fetches the site's files, and counts the bytes as they come.

/** @type {(downloads: Download[], report: (got: number, total: number) => void) => Promise<SiteFiles>} */
export async function fetchAll(downloads, report) {
  if (location.protocol === "file:") {
    throw new Error("the site must be on a web server, such as `python -m http.server`");
  }
  const total = downloads.reduce((sum, { size }) => sum + size, 0);
  const cancel = new AbortController();
  let got = 0;

  /** @param {Download} download */
  async function fetchOne({ name, address }) {
    const { ok, status, body } = await fetch(address, { signal: cancel.signal });
    if (!ok || !body) throw new Error(`the server answered ${status} for ${address}`);
    const counter = new TransformStream({
      transform(chunk, next) {
        if (!cancel.signal.aborted) report((got += chunk.length), total);
        next.enqueue(chunk);
      },
    });
    const unpacked = body.pipeThrough(counter).pipeThrough(new DecompressionStream("deflate"));
    const content = new Response(unpacked).arrayBuffer().catch(() => {
      throw new Error(`${address} arrived incomplete or damaged`);
    });
    return [name, await content];
  }

  report(0, total);
  try {
    return Object.fromEntries(await Promise.all(downloads.map(fetchOne)));
  } finally {
    cancel.abort(); // after one failure, the others are of no use
  }
}
