"""The types of the API's documents. mypy holds their builders to them, and OpenAPI and MCP publish them."""
