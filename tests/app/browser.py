"""Headless Chromium, driven through Selenium."""

import atexit
import functools
import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service


@functools.cache
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-sync", "--disable-background-networking", "--disable-component-update",
                 "--window-size=1200,900"] + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    driver.set_script_timeout(120)
    atexit.register(driver.quit)
    return driver


def show(page):
    browser().get(Path(page).resolve().as_uri())
    return browser()


def value(expression, *arguments):
    """Of JavaScript on the page that is shown. A promise is awaited."""
    return browser().execute_script(
        "const all = (selector) => [...document.querySelectorAll(selector)];"
        f"return ({expression})", *arguments)


def evaluate(page, expression):
    show(page)
    return value(expression)
