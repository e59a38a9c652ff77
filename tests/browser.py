"""Drives a headless Chromium through its DevTools pipe, for pages on this computer."""

import base64
import json
import os
import select
import shutil
import subprocess
from contextlib import contextmanager

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
)
_KEY_CODES = {" ": 32, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}
_PATIENCE_SECONDS = 120


class Browser:
    def __init__(self, process):
        self._process, self._calls, self._session, self._unread = process, 0, {}, b""
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._read()).get("id") != self._calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def _read(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], _PATIENCE_SECONDS)[0]
            data = self._process.stdout.read(2**20)
            assert data, "Chromium has ended"
            self._unread += data
        message, self._unread = self._unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def open(self, path, width=1366, height=768, *, scheme="light", density=1):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            **{"width": width, "height": height, "deviceScaleFactor": density},
            mobile=width < 600,
        )
        self.prefer(scheme)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._read()

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def value(self, expression):
        found = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def each(self, selector, expression):
        """The value of an expression of `e` for each element."""
        return self.value(f"[...document.querySelectorAll('{selector}')].map(e => {expression})")

    def until(self, condition):
        self.value(f"new Promise(done => setInterval(() => ({condition}) && done(), 10))")

    def box(self, selector):
        """Scrolls the first such element into view, and gives its place in the window."""
        return self.value(
            f"(e => (e.scrollIntoView({{block: 'center'}}), e.getBoundingClientRect().toJSON()))"
            f"(document.querySelector('{selector}'))"
        )

    def click(self, selector):
        box = self.box(selector)
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def press(self, key):
        code = _KEY_CODES[key]
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code)

    def screenshot(self, **options):
        """The bytes of a PNG."""
        return base64.b64decode(self.call("Page.captureScreenshot", **options)["data"])


@contextmanager
def opened_browser(profile):
    program = shutil.which("chromium")
    assert program, "The tests need Chromium, which `packaging/bootstrap.py test` installs."
    as_root = ["--no-sandbox"] * (os.geteuid() == 0)
    # Chromium reads commands from descriptor 3 and answers on descriptor 4.
    piped = "sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"
    command = [*piped, program, *_FLAGS, *as_root, f"--user-data-dir={profile}"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
