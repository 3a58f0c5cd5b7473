// Runs tests again and again in one process of Jest, Vitest or Mocha. runs/scratch_copy.py describes the requests.
// The files hold every fault behind a switch, so each is compiled once. The project's modules load anew for each run.
"use strict";
const fs = require("fs");
const net = require("net");
const path = require("path");
const { once } = require("events");
const { createRequire } = require("module");
const { createInterface } = require("readline");
const { pathToFileURL } = require("url");

const { VERIFYBOT_WORKER: folder, VERIFYBOT_RUNNER: runner } = process.env;
delete process.env.VERIFYBOT_WORKER;
const local = createRequire(path.resolve("package.json"));
const load = (file) => import(pathToFileURL(file));
const args = process.argv.slice(2);
const CRASH = /^\s*(?:(?:Type|Reference|Range|Syntax|URI)Error\b|.*(?:Timeout of|timeout of|timed out in) \d+)/;
const described = (error) => `${error?.name}: ${error?.message}`;

// Jest and Vitest take long to set up a file's surroundings. They are kept until a run without a fault fails in used ones.
let reuses = true;
const MOST_KEPT = 8;

// One run. `job` has the `file`, the `titles` of the wanted tests or null for all, and the `fault`.
class Run {
  constructor(job, scope = globalThis) {
    Object.assign(this, job, { ran: 0, errors: [], started: [], wanted: job.titles && new Set(job.titles.map(String)) });
    scope.verifybot = this.probes = { fault: job.fault, test: job.file || "*" };
    scope.process.env.VERIFYBOT_FAULT = process.env.VERIFYBOT_FAULT = String(job.fault);
  }
  wants(titles) {
    return !this.wanted || this.wanted.has(String(titles));
  }
  // Tells the probes what runs. What runs outside a test, or beside other tests, belongs to the file.
  enter(file, titles) {
    this.probes.test = titles ? JSON.stringify([file, ...titles]) : file || "*";
    if (titles && !this.failed) this.started.push(this.probes.test);
  }
  // `upTo` has the tests that ran, if the last of them is what failed.
  get result() {
    return { ran: this.ran, errors: this.errors, upTo: this.failed ? this.started : undefined };
  }
}

// Each runner gives a function from a job to its result.
async function jest() {
  process.env.NODE_ENV = process.env.NODE_ENV || "test";
  const fromJest = createRequire(local.resolve("jest"));
  const adapter = createRequire(createRequire(fromJest.resolve("jest-cli")).resolve("jest-config"))("jest-circus/runner");
  const circus = adapter.default || adapter;
  const cli = fromJest.resolve("jest-cli");
  const buildArgv = require(cli).buildArgv || require(path.join(cli, "../run.js")).buildArgv; // Jest 30, or 29
  const argv = { ...(await buildArgv(args)), runInBand: true, maxWorkers: undefined, bail: 0 };
  Object.assign(argv, { coverage: false, collectCoverage: false, watchman: false, silent: true, ci: true });
  Object.assign(argv, { testRunner: __filename, reporters: ["summary"], detectOpenHandles: false });
  if (local.resolve.paths("ts-jest").some((each) => fs.existsSync(`${each}/ts-jest`))) {
    const tsJest = local("ts-jest").default; // one fault of the wrong type would stop all
    const { createTransformer } = tsJest;
    tsJest.createTransformer = (options) => createTransformer({ ...options, diagnostics: false });
  }
  const waiting = new Map(); // by file, what gives its idle surroundings their next job
  let starting;

  // Jest calls this once it has set up a file's surroundings.
  module.exports = async (globalConfig, config, environment, runtime, file) => {
    let { job, done } = starting;
    let run, state, handlers;
    const own = environment.handleTestEvent?.bind(environment);
    const handle = (event, current) => {
      state = current;
      if (event.name === "run_start") prune(state.rootDescribeBlock, []);
      if (event.name === "test_start" && run.failed) event.test.mode = "skip";
      if (event.name === "test_start") run.enter(file, event.test.verifybotTitles);
      if (event.name === "test_done") run.enter(file);
      if (event.name === "test_done" && event.test.errors.length) run.failed = true;
      return own?.(event, current);
    };
    const prune = (block, above) => {
      block.children = block.children.filter((each) => {
        const titles = [...above, each.name];
        each.verifybotTitles = each.concurrent ? null : titles;
        return each.children ? prune(each, titles) : run.wants(titles);
      });
      return block.children.length;
    };
    for (let used = false; ; used = true) {
      run = new Run({ ...job, file }, environment.global);
      let result;
      try {
        if (used) await reset();
        // Jest 30 lists its handlers of events here. Jest 29 keeps them all, so ours must be added only once.
        handlers = environment.global[Symbol.for("EVENT_HANDLERS")]?.splice(2);
        environment.handleTestEvent = !used || handlers ? handle : undefined;
        result = await circus(globalConfig, config, environment, runtime, file);
        run.errors = result.testResults.flatMap((each) => each.failureMessages);
        if (result.testExecError) run.errors.push(result.testExecError.message);
        run.ran = result.numPassingTests;
      } catch (error) {
        run.errors = [described(error)];
      }
      const next = job.file && reuses && !config.displayName && new Promise((resolve) => waiting.set(file, resolve));
      done({ ...run.result, used }, Boolean(next));
      if (!next || !({ job, done } = await next).job) return result || Promise.reject(new Error(run.errors[0]));
    }

    async function reset() {
      runtime.enterTestCode?.(); // or Jest 30 refuses to load a module
      runtime.restoreAllMocks();
      environment.fakeTimersModern.useRealTimers();
      runtime.resetModules();
      const root = { ...state.rootDescribeBlock, children: [], hooks: [], tests: [] };
      Object.assign(state, { rootDescribeBlock: root, currentDescribeBlock: root, unhandledErrors: [] });
      Object.assign(state, { hasStarted: false, hasFocusedTests: false, currentlyRunningTest: null });
      for (const each of config.setupFiles.map((name) => runtime.requireModule(name))) {
        if (typeof each === "function") await each();
      }
    }
  };

  return (job) =>
    new Promise((resolve, reject) => {
      const kept = reuses && waiting.get(job.file);
      waiting.delete(job.file);
      if (kept) return kept({ job, done: resolve });
      for (const [file, end] of [...waiting].slice(0, -MOST_KEPT)) waiting.delete(file), end({});
      const all = { ran: 0, errors: [] };
      const done = (result, stays) => {
        all.ran += result.ran;
        all.errors.push(...result.errors);
        if (stays) resolve(result);
      };
      starting = { job, done };
      const only = job.file ? { _: [job.file], runTestsByPath: true } : {};
      const ended = ({ results }) => {
        all.errors.push(...results.testResults.flatMap((each) => each.testExecError?.message ?? []));
        resolve(all);
      };
      local("jest").runCLI({ ...argv, ...only }, [process.cwd()]).then(ended, reject);
    });
}

async function vitest() {
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV || "test" });
  const api = await load(local.resolve("vitest/node"));
  const { filter, options } = api.parseCLI(["vitest", ...args]);
  const quiet = { watch: false, run: true, coverage: { enabled: false }, reporters: [{}], bail: 0 };
  const app = await api.createVitest("test", { ...options, ...quiet, typecheck: { enabled: false } });
  await (app.standalone || app.init).call(app);
  const all = await app.globTestSpecifications(filter);
  process.prependListener("SIGTERM", () => process.kill(process.pid, "SIGKILL")); // Vitest would wait for its workers
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const inner = `createRequire(${JSON.stringify(__filename)})(${JSON.stringify(__filename)})`;
  const made = `${inner}.vitestRunner(${server.address().port})`;
  fs.writeFileSync(`${folder}/runner.mjs`, `import { createRequire } from "node:module";\nexport default await ${made};`);
  for (const { config, vite } of app.projects) {
    if (config.runner || config.browser?.enabled) throw new Error("These tests need their own runner.");
    config.runner = `${folder}/runner.mjs`;
    vite.config.server.fs.allow.push(folder);
  }
  let session; // one of Vitest's workers, which serves the files of one project and environment

  async function ask(spec, job) {
    const text = fs.readFileSync(spec.moduleId, "utf8");
    const kind = `${spec.project.name} ${text.match(/@(?:vitest|jest)-environment.*/g)}`;
    const used = reuses && session?.kind === kind;
    if (!used) {
      session?.socket.end();
      await session?.ended;
      const ended = app.runTestSpecifications([spec]);
      const [socket] = await Promise.race([once(server, "connection"), ended]);
      session = { kind, ended, socket, lines: createInterface({ input: socket })[Symbol.asyncIterator]() };
    }
    session.socket.setNoDelay().write(JSON.stringify({ ...job, file: spec.moduleId }) + "\n");
    const { value } = await session.lines.next();
    if (!value) session.kind = null;
    return { ...JSON.parse(value), used };
  }

  return async (job) => {
    let ran = 0;
    for (const spec of all.filter((each) => !job.file || each.moduleId === job.file)) {
      const result = await ask(spec, job);
      if (result.errors.length) return result;
      ran += result.ran;
    }
    return { ran, errors: [] };
  };
}

// In one of Vitest's workers. Where it would collect its first file, it serves jobs instead.
exports.vitestRunner = async (port) => {
  const home = local.resolve("vitest/package.json");
  const { vi, TestRunner } = await load(path.join(home, "../dist/index.js"));
  const { startTests } = await load(createRequire(home).resolve("@vitest/runner"));
  const Base = TestRunner || (await load(path.join(home, "../dist/runners.js"))).VitestTestRunner;
  const { setImmediate } = globalThis;
  let run;
  const choose = (task, titles, concurrent) => {
    task.verifybotTitles = (concurrent ||= task.concurrent) ? null : titles;
    const inner = task.tasks?.filter((each) => choose(each, [...titles, each.name], concurrent));
    if (inner ? task.tasks.length && !inner.length : !run.wants(titles)) task.mode = "skip";
    return task.mode === "run";
  };
  const errorsOf = (task) => [...(task.result?.errors || []), ...(task.tasks || []).flatMap(errorsOf)];

  return class extends Base {
    async onBeforeCollect() {
      if (run) return;
      // These would report each step to the main process.
      for (const name of Object.keys(this).filter((each) => /^on[A-Z]/.test(each))) delete this[name];
      for (const name of ["uncaughtException", "unhandledRejection"]) {
        process.on(name, (error) => run.errors.push(described(error)));
      }
      const socket = net.connect(port, "127.0.0.1").setNoDelay();
      for await (const line of createInterface({ input: socket })) {
        run = new Run(JSON.parse(line));
        this.workerState.filepath = run.file;
        const files = await startTests([{ filepath: run.file }], this);
        await new Promise(setImmediate);
        run.errors.push(...files.flatMap(errorsOf).map(described));
        this.forget();
        socket.write(JSON.stringify(run.result) + "\n");
      }
      this.importFile = () => {};
    }
    forget() {
      for (const each of ["useRealTimers", "restoreAllMocks", "unstubAllEnvs", "unstubAllGlobals"]) vi[each]();
      vi.resetConfig();
      vi.resetModules();
      (this.moduleRunner || this.__vitest_executor).mocker.reset();
      const modules = this.workerState.evaluatedModules;
      modules?.idToModuleMap.forEach((node, id) => id.startsWith("mock:") && modules.invalidateModule(node));
    }
    onCollected(files) {
      for (const file of files) choose(file, []);
    }
    onBeforeRunTask(test) {
      if (run.failed) test.mode = "skip";
      run.enter(run.file, test.mode === "run" && test.verifybotTitles);
      return super.onBeforeRunTask(test);
    }
    onAfterRunTask(test) {
      run.enter(run.file);
      run.failed ||= test.result.state === "fail";
      run.ran += test.result.state === "pass";
      return super.onAfterRunTask(test);
    }
  };
};

// Mocha's own command line has read the options and loaded the set-up.
function mocha(first) {
  const kept = new Set(Object.keys(require.cache));
  const took = new Map(); // by test, without a fault
  process.on("uncaughtException", () => {}); // from what a fault left running
  return (job) =>
    new Promise((resolve) => {
      for (const name of Object.keys(require.cache)) {
        if (!kept.has(name) && !name.includes("/node_modules/")) delete require.cache[name];
      }
      const run = new Run(job);
      const app = new first.constructor({ ...first.options, bail: true, reporter: function () {} });
      const prune = (suite) => {
        suite.tests = suite.tests.filter((test) => run.wants(test.titlePath()));
        suite.suites = suite.suites.filter(prune);
        return suite.tests.length + suite.suites.length;
      };
      app.files = job.file ? [...(first.options.file || []).map((each) => path.resolve(each)), job.file] : first.files;
      app.suite.on("pre-require", (_, file) => run.enter(file));
      try {
        app.loadFiles();
      } catch (error) {
        return resolve({ ran: 0, errors: [described(error)] });
      }
      prune(app.suite);
      app.files = [];
      app
        .run(() => setImmediate(() => (app.dispose?.(), resolve(run.result))))
        .on("test", (test) => {
          run.enter(test.file, test.file && test.titlePath());
          // Many faults leave a callback uncalled, and the usual two seconds are much of a budget.
          const patience = job.fault && 400 + 5 * took.get(run.probes.test);
          if (patience && patience < test.timeout()) test.timeout(patience);
        })
        .on("suite", (suite) => run.enter(suite.file))
        .on("pass", (test) => {
          run.ran++;
          if (!job.fault) took.set(run.probes.test, test.duration);
        })
        .on("fail", (test, error) => {
          const served = test.type === "hook" && test.ctx.currentTest;
          if (served?.file) run.enter(served.file, served.titlePath());
          run.failed ||= Boolean(served) || test.type === "test";
          run.errors.push(described(error));
        });
    });
}

async function answer(run, { tests: chosen, within, root, switch: fault }) {
  const tests = chosen || (within.length ? within.map((file) => [file]) : null);
  let total = 0;
  for (const file of tests ? new Set(tests.map(([each]) => each)) : [null]) {
    const own = tests?.filter(([each]) => each === file).map((each) => each.slice(1));
    const titles = own?.every((each) => each.length) ? own : null;
    const { ran, errors, upTo, used } = await run({ file: file && path.resolve(root, file), titles, fault });
    if (errors.length) {
      const stale = Boolean(used && !fault);
      reuses &&= !stale;
      const last = chosen ? chosen.map(([each]) => each).lastIndexOf(file) : -1;
      return { status: errors.every((each) => CRASH.test(each)) ? "crashed" : "failed", last, ran: upTo, stale };
    }
    total += ran;
  }
  return { status: total ? "passed" : "unable" };
}

async function serve(run) {
  const replies = fs.openSync(`${folder}/replies`, "w");
  for await (const line of createInterface({ input: fs.createReadStream(`${folder}/requests`) })) {
    const request = JSON.parse(line);
    const reply = request.files ? {} : await answer(run, request).catch(() => ({ status: "unable" }));
    fs.writeSync(replies, JSON.stringify(reply) + "\n");
  }
}

if (folder) globalThis.verifybot = { test: "" };
if (folder && runner === "mocha") {
  const loaded = local("mocha");
  (loaded.default || loaded).prototype.loadFilesAsync = function () {
    return serve(mocha(this));
  };
} else if (folder) {
  ({ jest, vitest })[runner]().then(serve);
}
