using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(name = "notes", worker = (
    modules = [(name = "main", esModule = embed "bundled/runtime-fetch.js")],
    compatibilityDate = "2026-12-01",
  ))],
  sockets = [(name = "http", address = "127.0.0.1:3000", http = (), service = "notes")],
);
