"""The environment's Firefox, without a window."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver

ELSEWHERE = "tokendrop.test"  # It leads to loopback, but a page cannot tell.


@contextmanager
def showing(page, downloads=None):
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.set_preference("network.dns.localDomains", ELSEWHERE)
    if downloads is not None:
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
    prefix = Path(sys.prefix)
    options.binary_location = str(prefix / "bin/FirefoxApp/firefox")
    libraries = {"LD_LIBRARY_PATH": str(prefix / "lib")}
    service = webdriver.FirefoxService(
        str(prefix / "bin/geckodriver"), env=os.environ | libraries
    )
    with webdriver.Firefox(options, service) as browser:
        browser.get(page if isinstance(page, str) else page.as_uri())
        yield browser
