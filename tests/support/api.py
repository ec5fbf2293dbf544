"""A caller of the API. Every response that a test gets is held against the OpenAPI document on the way."""

import re

from jsonschema import Draft202012Validator


class Api:
    def __init__(self, portal, name="office", *options):
        self.client = portal.app.test_client()
        self.key = portal.run("keys", "add", name, *options).stdout.strip()
        self.document = self.client.get("/api/v1/openapi.json").json

    def get(self, path, status=200, **options):
        return self.call("get", path, status, **options)

    def post(self, path, status=200, headers=None, data=None, **body):
        return self.call("post", path, status, headers, **({"json": body} if data is None else {"data": data}))

    def start(self, **answers):
        return self.post("/cases", 201, workflow="test", answers=answers)

    def call(self, method, path, status, headers=None, **options):
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        self.response = self.client.open(f"/api/v1{path}", method=method, headers=headers, **options)
        assert self.response.status_code == status, self.response.text
        if schema := self._described(method, path.partition("?")[0], status)[self.response.mimetype].get("schema"):
            Draft202012Validator({**schema, "components": self.document["components"]}).validate(self.response.json)
        return self.response.json or self.response.data

    def _described(self, method, path, status):
        shared = self.document["components"]["responses"]
        if status >= 400:
            return shared["Problem"]["content"]
        [item] = [
            item for name, item in self.document["paths"].items() if re.fullmatch(re.sub("{.*?}", "[^/]+", name), path)
        ]
        response = item[method]["responses"][str(status)]
        return shared.get(response.get("$ref", "").rpartition("/")[2], response)["content"]
