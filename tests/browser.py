"""Headless Chromium, and an HTML report in it as a reader sees it."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1400,1000",
]

# Calls back once the view of the current address has been painted.
WAIT = """
const done = arguments[0];
const check = () => document.querySelector('main[aria-busy=false]') && history.state
    ? requestAnimationFrame(() => setTimeout(done)) : setTimeout(check, 5);
setTimeout(check);
"""


def program(name: str, package: str) -> str:
    path = shutil.which(name)
    if not path:
        raise FileNotFoundError(f"{name} is missing: apt-get install {package}")
    return path


class Browser:
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium", "chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = Service(program("chromedriver", "chromium-driver"))
        self.driver = webdriver.Chrome(service=service, options=options)

    def close(self) -> None:
        self.driver.quit()

    def settle(self) -> None:
        self.driver.execute_async_script(WAIT)

    def open(self, page: Path, view: str = "") -> None:
        self.driver.get("about:blank")
        self.driver.get(f"{page.as_uri()}#{view}")
        self.settle()

    def back(self) -> None:
        self.driver.execute_async_script(
            "addEventListener('hashchange', () => arguments[0](), {once: true}); history.back()"
        )
        self.settle()

    def find(self, selector: str, text: str | None = None) -> WebElement:
        """The first that matches, and has just that text if any is given."""
        found: WebElement | None = self.driver.execute_script(
            """const [selector, text] = arguments;
            return [...document.querySelectorAll(selector)]
                .find(element => text === null || element.textContent === text);""",
            selector,
            text,
        )
        if not found:
            raise LookupError(f"no {selector} {text!r} at {self.driver.current_url}")
        return found

    def click(self, text: str | None, selector: str = "a, button") -> None:
        element = self.find(selector, text)
        self.driver.execute_script(
            "arguments[0].scrollIntoView({block: 'center'})", element
        )
        element.click()
        self.settle()

    def choose(self, name: str, option: str) -> None:
        self.click(option, f"select[name={name}] option")

    def text(self, selector: str = "main") -> str:
        text: str = self.driver.find_element(By.CSS_SELECTOR, selector).text
        return text

    def texts(self, selector: str) -> list[str]:
        texts: list[str] = self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
            selector,
        )
        return texts

    def rows(self, selector: str) -> list[list[str]]:
        """The cells of rows, each without its bar."""
        rows: list[list[str]] = self.driver.execute_script(
            """const text = cell => [...cell.childNodes]
                .filter(node => !node.matches?.('.bar')).map(node => node.textContent).join('');
            const rows = [...document.querySelectorAll(arguments[0])];
            return rows.map(row => [...row.cells].map(text));""",
            selector,
        )
        return rows

    def table(self, name: str) -> list[list[str]]:
        return self.rows(f"[data-table={name}] tbody tr")

    def complaints(self) -> list[str]:
        """What the console has had since the last call, such as a refused request."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
