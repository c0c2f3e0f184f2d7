"""Driving the pages as a marker does."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time

import pytest


def opened(browser, path, **options):
    """Open a file in a fresh browser. Script errors and web requests go into `page.faults`."""
    page = browser.new_context(**options).new_page()
    page.faults = []

    def note_request(request):
        if not request.url.startswith(("file", "blob")):
            page.faults.append(request.url)

    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("request", note_request)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(path.as_uri())
    return page


def saved(page, marker, folder):
    """Save the page's sheet into a folder under a marker's name, and return its path."""
    page.get_by_label("Your name").fill(marker)
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    page.keyboard.press("Escape")
    sheets_so_far = len(list(folder.glob("*.csv")))
    path = folder / f"{sheets_so_far}.csv"
    download.value.save_as(path)
    return path


def keys(page, *pressed):
    """Press these keys in turn."""
    for key in pressed:
        page.keyboard.press(key)


def found(*names):
    """Return the path of a browser, or skip the test. Only CI insists on having it."""
    path = next(filter(None, map(shutil.which, names)), None)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"{names[0]} is not on PATH")
    return path


@contextlib.contextmanager
def firefox(profile):
    """Yield a function that sends Firefox one command of its own protocol, Marionette."""
    path = found("firefox-esr", "firefox")
    profile.mkdir(exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (profile / "user.js").write_text(f'user_pref("marionette.port", {port});')
    command = [path, "--headless", "--marionette", "--offline", "--profile", profile]
    with subprocess.Popen(command, env={"HOME": str(profile), "PATH": os.defpath}) as process:
        try:
            with _connected(port) as connection, connection.makefile("rwb") as stream:

                def send(name, **parameters):
                    message = json.dumps([0, 1, name, parameters]).encode()
                    stream.write(b"%d:%s" % (len(message), message))
                    stream.flush()
                    _, _, error, result = _received(stream)
                    assert not error, error
                    return result.get("value")

                _received(stream)
                send("WebDriver:NewSession")
                yield send
        finally:
            process.kill()


def _connected(port):
    """Return a connection to the Firefox that was just started, once it listens."""
    for _ in range(600):
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=60)
        time.sleep(0.1)
    raise TimeoutError("Firefox did not start")


def _received(stream):
    """Return the next message, which is its length, a colon, and JSON."""
    length = b"".join(iter(lambda: stream.read(1) or b":", b":"))
    return json.loads(stream.read(int(length)))
