// Python, in a worker. Ending the worker is the only way to stop it that needs no special headers.
import { fetchAll } from "./downloads.js";

const MEGABYTE = 1e6;

export class Python {
  /** @type {SiteFiles | undefined} */ #files;
  /** @type {Worker | undefined} */ #worker;
  /** @type {Promise<void> | undefined} */ #started;

  /**
   * @param {Site} site
   * @param {(text: string, fraction?: number) => void} report Hears how loading is going.
   */
  constructor({ downloads, worker }, report) {
    this.downloads = downloads;
    this.report = report;
    // From a blob, the worker is under the page's own policy on what may be fetched.
    this.script = URL.createObjectURL(new Blob([worker], { type: "text/javascript" }));
  }

  /** Load Python, unless that is done or under way. After a failure it tries again. */
  start() {
    return (this.#started ??= this.#load().catch((error) => {
      this.#discard();
      throw new Error(`Python could not be loaded: ${error.message}. Press Run to try again.`);
    }));
  }

  /** @type {(fields: Fields, show: (output: Output) => void, stop: AbortSignal) => Promise<void>} */
  async run(fields, show, stop) {
    /** @type {Promise<void>} */
    const stopped = new Promise((resolve) => (stop.onabort = () => resolve()));
    await Promise.race([this.start(), stopped]);
    if (stop.aborted) return;
    try {
      await Promise.race([this.#ask(fields, show), stopped]);
    } catch (error) {
      this.#discard();
      throw new Error(`Python could not go on: ${/** @type {Error} */ (error).message}`);
    }
    if (stop.aborted) this.#discard();
  }

  async #load() {
    this.#files ??= await fetchAll(this.downloads, (got, total) => {
      this.report(`Downloading Python, ${Math.round(total / MEGABYTE)} MB…`, got / total);
    });
    this.report("Starting Python…");
    this.#worker = new Worker(this.script, { type: "module" });
    await this.#ask(this.#files, () => {});
  }

  /** @type {(message: SiteFiles | Fields, show: (output: Output) => void) => Promise<void>} */
  #ask(message, show) {
    const worker = /** @type {Worker} */ (this.#worker);
    return new Promise((resolve, reject) => {
      worker.onerror = (event) => reject(new Error(event.message ?? "the worker failed"));
      worker.onmessage = (/** @type {MessageEvent<FromWorker>} */ { data }) => {
        if ("output" in data) show(data.output);
        else if (data.failure === null) resolve();
        else reject(new Error(data.failure));
      };
      worker.postMessage(message);
    });
  }

  #discard() {
    if (this.#worker) this.#worker.onmessage = null; // it may have messages on their way
    this.#worker?.terminate();
    this.#worker = this.#started = undefined;
  }
}
