/** Documents. Anyone may search them, and admins add them. */

import { type Api, segment } from "./requests.js";
import type { Document, Options, Schemas } from "./types.js";
import { waitFor } from "./waiting.js";

type Reading = Options<"DocumentInputRequest", "file" | "text" | "url">;

const documentsOf = (collection: string) => `collections/${segment(collection)}/documents`;

export class Knowledge {
  constructor(private readonly api: Api) {}

  async search(
    query: string,
    options?: Options<"KnowledgeSearchInputRequest", "query">,
  ): Promise<Schemas["KnowledgeSearchOutput"]> {
    return this.api.call("POST", "knowledge/search", { ...options, query });
  }

  collections(): AsyncGenerator<Schemas["CollectionOutput"]> {
    return this.api.list("collections");
  }

  documents(collection: string): AsyncGenerator<Document> {
    return this.api.list(documentsOf(collection));
  }

  async createCollection(
    name: string,
    options?: Options<"CollectionInputRequest", "name">,
  ): Promise<Schemas["CollectionOutput"]> {
    return this.api.call("POST", "collections", { ...options, name });
  }

  async addText(collection: string, text: string, options: { title: string }): Promise<Document> {
    return this.api.call("POST", documentsOf(collection), { ...options, text });
  }

  async addUrl(collection: string, url: string, options?: Reading): Promise<Document> {
    return this.api.call("POST", documentsOf(collection), { ...options, url });
  }

  /** The file's name is its title, unless you give one. */
  async addFile(collection: string, file: File, options: Reading = {}): Promise<Document> {
    const form = new FormData();
    form.set("file", file);
    for (const [name, value] of Object.entries(options)) if (value != null) form.set(name, value);
    return this.api.call("POST", documentsOf(collection), form, { slow: true });
  }

  /** Resolves once the document can be searched. */
  async wait(document: Document, timeoutMs = 900_000): Promise<Document> {
    return waitFor(this.api, "documents", document, timeoutMs);
  }

  async deleteDocument(id: string): Promise<void> {
    await this.api.call("DELETE", `documents/${segment(id)}`, undefined, { slow: true });
  }
}
