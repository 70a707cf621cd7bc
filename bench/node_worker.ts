// Quantizes PNGs with an npm peer's defaults, and prints each one's median seconds as JSON.
// Usage: node node_worker.ts PEER RUN_COUNT OUTPUT_DIRECTORY IMAGE...

import { readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { pngQuantize } from "@napi-rs/image";
import sharp from "sharp";

const peers: Record<string, (input: string, output: string) => Promise<unknown>> = {
  sharp: (input, output) => sharp(input).png({ palette: true }).toFile(output),
  "@napi-rs/image": async (input, output) =>
    writeFile(output, await pngQuantize(await readFile(input))),
};

const [name = "", runCount = "1", outputDirectory = ".", ...inputs] = process.argv.slice(2);
const quantize = peers[name];
if (quantize === undefined) throw new Error(`there is no peer '${name}'`);
sharp.cache(false); // A repeated run would otherwise skip the decoding.

const medians: number[] = [];
for (const input of inputs) {
  const times: number[] = [];
  while (times.length < Number(runCount)) {
    const start = performance.now();
    await quantize(input, join(outputDirectory, basename(input)));
    times.push((performance.now() - start) / 1000);
  }
  medians.push(times.toSorted((a, b) => a - b)[times.length >> 1] ?? NaN);
}
console.log(JSON.stringify(medians));
