import { test as base, expect, type Page } from "@playwright/test";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export { expect };

// Each worker has a range of its own, below the ports that the system hands to outgoing connections.
let lastPort = 20_000 + ((process.pid * 100) % 10_000);

export async function freePort(): Promise<number> {
  const port = ++lastPort;
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return freePort();
  }
  await once(server.close(), "close");
  return port;
}

/** A program that listens on a port, and can be stopped and started again. */
class Server {
  private child?: ChildProcess;
  log = "";

  constructor(
    readonly port: number,
    private readonly command: string[],
    private readonly env = {},
  ) {}

  async start() {
    this.child = spawn(this.command[0], this.command.slice(1), {
      env: { ...process.env, ...this.env },
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.child.stderr.on("data", (text) => (this.log += text));
    await expect(async () => {
      const socket = connect(this.port, "127.0.0.1");
      await once(socket, "connect");
      socket.destroy();
    }).toPass({ intervals: [20], timeout: 30_000 });
  }

  async stop() {
    if (this.child.kill()) await once(this.child, "exit");
  }
}

/** A real daemon on a real broker, both empty. */
export class Site {
  readonly url: string;

  constructor(
    readonly daemon: Server,
    readonly broker: Server,
    readonly files: string,
    private readonly token: string,
  ) {
    this.url = `http://127.0.0.1:${daemon.port}`;
  }

  /** Makes a REST call that must succeed, and returns the reply. */
  async call(method: string, path: string, body?: object | string) {
    const response = await fetch(this.url + path, {
      method,
      headers: { Authorization: `Bearer ${this.token}`, Connection: "close" },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : text;
  }

  createStream(name: string, topic = name) {
    return this.call("POST", "/streams", { sql: `CREATE STREAM ${name} () WITH (DATASOURCE="${topic}")` });
  }

  async publish(topic: string, ...payloads: (object | string)[]) {
    const sending = promisify(execFile)("mosquitto_pub", [
      "-h",
      "127.0.0.1",
      "-p",
      `${this.broker.port}`,
      "-q",
      "1",
      "-t",
      topic,
      "-l",
    ]);
    sending.child.stdin.end(
      payloads.map((payload) => `${typeof payload === "string" ? payload : JSON.stringify(payload)}\n`).join(""),
    );
    await sending;
  }

  /** The text of a file beneath the file root, which is empty until there is one. */
  read(path: string) {
    return readFile(join(this.files, path), "utf8").catch(() => "");
  }

  open(page: Page, path = "/") {
    return page.goto(`${this.url}/console/#${path}`);
  }
}

export const test = base.extend<{ token: string; site: Site }>({
  token: ["", { option: true }],

  site: async ({ token }, use, info) => {
    const dir = await mkdtemp(join(tmpdir(), "runnel-console-"));
    const [restPort, brokerPort, files] = [await freePort(), await freePort(), join(dir, "files")];
    await mkdir(files);
    const broker = new Server(brokerPort, ["mosquitto", "-p", `${brokerPort}`], { PATH: `${process.env.PATH}:/usr/sbin` });
    const daemon = new Server(restPort, [process.env.RUNNEL_BIN ?? "../../runnel", "serve"], {
      RUNNEL_DATA: join(dir, "data"),
      RUNNEL_FILE_ROOT: files,
      RUNNEL_LISTEN: `127.0.0.1:${restPort}`,
      RUNNEL_MQTT: `tcp://127.0.0.1:${brokerPort}`,
      RUNNEL_TOKEN: token,
    });
    await Promise.all([broker.start(), daemon.start()]);
    await use(new Site(daemon, broker, files, token));
    await daemon.stop();
    await broker.stop();
    await info.attach("daemon.log", { body: daemon.log });
    await rm(dir, { recursive: true });
  },

  // Every test also fails on an exception in the page, a breach of its policy, or a request to anyone but the daemon.
  page: async ({ page, site }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (line) => /Content.Security.Policy|Trusted(HTML|Script| Type)/i.test(line.text()) && faults.push(line.text()),
    );
    page.on("request", (request) => request.url().includes(site.url) || faults.push(request.url()));
    await use(page);
    expect(faults).toEqual([]);
  },
});
