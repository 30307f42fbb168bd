// The thread that Python runs in. Its first message has the site's files, and each later one a run.

/** @type {(request: string, send: (output: string) => void) => void} */
let run;

onmessage = async ({ data }) => {
  try {
    if (run) run(JSON.stringify(data), (output) => postMessage({ output: JSON.parse(output) }));
    else run = await start(data);
    postMessage({ failure: null });
  } catch (error) {
    console.error(error);
    postMessage({ failure: String(error).trim().split("\n").at(-1) });
  }
};

/** @param {SiteFiles} files */
async function start(files) {
  // The page has downloaded all that Pyodide asks for, so a restart needs no network.
  globalThis.fetch = async (address) => {
    const file = files[String(address).split("/").at(-1) ?? ""];
    if (!file) throw new TypeError("This page fetches only its own files");
    return new Response(file, { headers: { "Content-Type": "application/wasm" } });
  };
  // Pyodide would only log that its WebAssembly cannot run here, and then wait for ever.
  const { instantiateStreaming } = WebAssembly;
  WebAssembly.instantiateStreaming = (...args) =>
    instantiateStreaming(...args).catch((error) => {
      postMessage({ failure: `this browser cannot run it (${error})` });
      throw error;
    });
  /** @param {string} name */
  const load = (name) =>
    import(URL.createObjectURL(new Blob([files[name]], { type: "text/javascript" })));

  const { loadPyodide } = await load("pyodide.mjs");
  const pyodide = await loadPyodide({
    indexURL: `${location.origin}/`,
    createPyodideModule: (await load("pyodide.asm.mjs")).default,
  });
  // WebKit ends a worker only while it runs JavaScript, so have Python keep looking at this.
  pyodide.setInterruptBuffer(new Int32Array(1));
  pyodide.registerJsModule("viz_js", { viz: await (await load("viz.js")).instance() });
  const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
  for (const name of ["libraries.zip", "gradwalk.zip"]) {
    pyodide.unpackArchive(files[name], "zip", { extractDir });
  }
  return pyodide.pyimport("autograd.site.running").run;
}
