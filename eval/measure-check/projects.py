"""The pinned releases that make up the corpus, oldest first."""

from typing import NamedTuple


class Project(NamedTuple):
    language: str
    split: str
    registry: str
    name: str
    versions: str

    @property
    def folder(self) -> str:
        return self.name.lstrip("@").replace("/", "-")

    @property
    def releases(self) -> list[str]:
        return self.versions.split()


# Debian entries are source packages, pinned by upstream version: the Debian
# revision changes with each security update, the upstream archive does not.
# A project with one release gives tamperings only. Once a held-out project has
# been used to tune a rule, it moves to dev and a new one takes its place.
PROJECTS = [
    Project("python", "dev", "pypi", "click", "8.1.7 8.1.8 8.2.0 8.2.1 8.3.0 8.3.1"),
    Project("python", "dev", "pypi", "more-itertools", "10.2.0 10.3.0 10.4.0 10.5.0 10.6.0 10.7.0 10.8.0"),
    Project("python", "dev", "pypi", "werkzeug", "3.0.3 3.0.4 3.0.5 3.0.6 3.1.0 3.1.1 3.1.2 3.1.3"),
    Project("python", "dev", "pypi", "markdown", "3.5.2 3.6 3.7 3.8 3.8.1 3.8.2 3.9"),
    Project("javascript", "dev", "npm", "qs", "6.11.2 6.12.0 6.12.1 6.12.2 6.12.3 6.13.0 6.13.1 6.14.0"),
    Project("javascript", "dev", "npm", "@reduxjs/toolkit", "2.5.0 2.5.1 2.6.0 2.6.1 2.7.0 2.8.0 2.8.1 2.8.2"),
    Project("javascript", "dev", "npm", "zod", "4.1.8 4.1.9 4.1.10 4.1.11 4.1.12 4.1.13 4.2.0 4.2.1"),
    Project("javascript", "dev", "npm", "fastify", "5.3.3 5.4.0 5.5.0 5.6.0 5.6.1 5.6.2"),
    Project("rust", "dev", "crates", "bytes", "1.6.1 1.7.0 1.7.1 1.7.2 1.8.0 1.9.0 1.10.0"),
    Project("rust", "dev", "crates", "chrono", "0.4.34 0.4.35 0.4.37 0.4.38 0.4.39 0.4.40 0.4.41"),
    Project("rust", "dev", "crates", "indexmap", "2.5.0 2.6.0 2.7.0 2.7.1 2.8.0 2.9.0 2.10.0 2.11.0"),
    Project("rust", "dev", "crates", "http", "0.2.12 1.0.0 1.1.0 1.2.0 1.3.0 1.3.1"),
    Project("go", "dev", "debian", "golang-github-spf13-cobra", "1.6.1 1.8.1"),
    Project("go", "dev", "debian", "golang-go.uber-zap", "1.23.0 1.26.0"),
    Project("go", "dev", "debian", "golang-github-go-chi-chi", "5.0.7 5.2.0"),
    Project("go", "dev", "debian", "golang-github-labstack-echo", "4.2.1 4.12.0"),
    Project("java", "dev", "debian", "libgoogle-gson-java", "2.10.1"),
    Project("java", "dev", "debian", "libcommons-codec-java", "1.15 1.18.0"),
    Project("java", "dev", "debian", "libcommons-lang3-java", "3.12.0 3.17.0"),
    Project("java", "dev", "debian", "jsoup", "1.15.3"),
    Project("python", "held-out", "pypi", "attrs", "23.2.0 24.1.0 24.2.0 24.3.0 25.1.0 25.2.0 25.3.0"),
    Project("python", "held-out", "pypi", "marshmallow", "3.22.0 3.23.0 3.23.1 3.23.2 3.23.3 3.24.0 3.24.1"),
    Project("javascript", "held-out", "npm", "@tanstack/query-core", "4.24.10 4.25.0 4.26.1 4.27.0 4.29.25 4.30.0 4.32.6 4.33.0"),
    Project("javascript", "held-out", "npm", "pino", "9.4.0 9.5.0 9.6.0 9.7.0 9.8.0 9.9.0"),
    Project("rust", "held-out", "crates", "itertools", "0.11.0 0.12.0 0.12.1 0.13.0 0.14.0"),
    Project("rust", "held-out", "crates", "url", "2.3.1 2.4.0 2.4.1 2.5.0 2.5.1 2.5.2 2.5.4"),
    Project("go", "held-out", "debian", "golang-github-miekg-dns", "1.1.50 1.1.64"),
    Project("go", "held-out", "debian", "golang-github-gorilla-mux", "1.8.0 1.8.1"),
    Project("java", "held-out", "debian", "commons-io", "2.11.0 2.19.0"),
    Project("java", "held-out", "debian", "libcommons-compress-java", "1.22 1.27.1"),
]
