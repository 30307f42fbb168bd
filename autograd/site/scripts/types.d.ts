// What build.py packs into the page, and what the page and its worker say to each other.

/** What is typed in the form, by the fields' names. */
type Fields = Record<string, string>;

interface Download {
  name: string;
  address: string;
  size: number;
}

interface Site {
  downloads: Download[];
  /** The source of worker.js. */
  worker: string;
  /** By language, and then by title. */
  examples: Record<string, Record<string, Fields>>;
}

/** The downloads, unpacked, by their names. */
type SiteFiles = Record<string, ArrayBuffer>;

type Output =
  | { kind: "printed" | "note"; text: string }
  | { kind: "mistake" | "verdict"; text: string; correct?: boolean; line?: number | null }
  | { kind: "picture"; text: string; svgs: Record<string, string> }
  | { kind: "stepper"; html: string }
  | { kind: "file"; name: string; base64: string };

/** The worker answers each message with any number of outputs, and then with its end. */
type FromWorker = { output: Output } | { failure: string | null };
