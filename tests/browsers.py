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
    """In a browser of its own. It may ask for nothing but files, and its scripts may not fail."""
    page = browser.new_context(**options).new_page()
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("request", lambda r: r.url.startswith(("file", "blob")) or page.faults.append(r.url))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(path.as_uri())
    return page


def saved(page, marker, folder):
    page.get_by_label("Your name").fill(marker)
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    page.keyboard.press("Escape")
    download.value.save_as(path := folder / f"{len(list(folder.glob('*.csv')))}.csv")
    return path


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def found(*names):
    """The path of a browser. Only CI insists on having it."""
    path = next(filter(None, map(shutil.which, names)), None)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"{names[0]} is not on PATH")
    return path


@contextlib.contextmanager
def firefox(profile):
    """A function that sends Firefox one command of its own protocol, Marionette."""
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
    for _ in range(600):
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=60)
        time.sleep(0.1)
    raise TimeoutError("Firefox did not start")


def _received(stream):
    length = b"".join(iter(lambda: stream.read(1) or b":", b":"))
    return json.loads(stream.read(int(length)))
