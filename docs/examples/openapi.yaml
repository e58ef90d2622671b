openapi: 3.1.0
info: { title: Library, version: 1.0.0 }
servers:
  - url: https://library.example.com
security:
  - apiKey: []
paths:
  /books:
    get:
      operationId: listBooks
      summary: List books
      parameters:
        - { name: author, in: query, schema: { type: string } }
  /books/{id}:
    delete:
      operationId: deleteBook
      summary: Delete a book
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
components:
  securitySchemes:
    apiKey: { type: apiKey, in: header, name: X-Api-Key }
