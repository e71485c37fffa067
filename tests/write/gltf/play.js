// Plays a GLB in three.js in Chromium, and prints what it saw as JSON.
//   node play.js CHROMIUM FILE.glb FOLDER FPS
// Each animation runs on repeat for a little over two cycles. FOLDER gets a strip of its frames, as NUMBER.png.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";

const [executablePath, file, folder, fps] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-swiftshader"] });
try {
  const page = await browser.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("console", (message) => message.text().startsWith("THREE") && problems.push(message.text()));
  // Every request is answered from the disk.
  await page.route("**/*", (route) => {
    const { pathname } = new URL(route.request().url());
    return route.fulfill({ path: pathname === "/figure.glb" ? file : join(import.meta.dirname, pathname) });
  });
  await page.goto("http://localhost/play.html");
  const { strips, ...seen } = await page.evaluate((rate) => window.play(rate), Number(fps));
  strips.forEach((strip, index) => writeFileSync(join(folder, `${index}.png`), strip.split(",")[1], "base64"));
  console.log(JSON.stringify({ ...seen, problems }));
} finally {
  await browser.close();
}
