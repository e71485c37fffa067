"""Time the studio in Chromium, from Enter to four takes on the page.

python benchmarks/studio.py [SCREENSHOT_FOLDER]
"""

import re
import shutil
import statistics
import subprocess
import sys
import time

from playwright.sync_api import expect, sync_playwright

PROMPTS = ("a person skips", "someone bows", "a person sneaks forward", "a boxer dodges", "a person dances")


def main(screenshots=None):
    command = [sys.executable, "-m", "stickgen", "studio", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            expect(page.locator(".take")).to_have_count(4)
            seconds = []
            for prompt in PROMPTS:
                page.fill(".prompt", prompt)
                started = time.perf_counter()
                page.keyboard.press("Enter")
                page.wait_for_function("text => document.getElementById('title').textContent === text", arg=prompt)
                seconds.append(time.perf_counter() - started)
            print(f"four takes of 4 s: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
            for name, (width, height) in {"desktop": (1280, 800), "phone": (360, 740)}.items() if screenshots else ():
                page.set_viewport_size({"width": width, "height": height})
                page.screenshot(path=f"{screenshots}/{name}.png", full_page=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
