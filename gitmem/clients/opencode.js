// Written by `gitmem setup`, which will replace it. To keep changes of your own, delete this line.
// It passes OpenCode's events to `gitmem hook opencode`. Without gitmem, it does nothing.

import { execFile } from "node:child_process";

const PROGRAM = "gitmem";
const GUARD = false;
const TOOLS = ["bash", "read", "edit", "write", "apply_patch"];

export const Gitmem = async ({ directory }) => {
  const parents = new Map();
  const started = new Set();

  function send(event, id, fields = {}) {
    const session = parents.has(id) ? { session_id: parents.get(id), agent_id: id } : { session_id: id };
    const words = ["hook", "opencode", ...(GUARD ? ["--guard"] : [])];
    return new Promise((resolve, reject) => {
      const child = execFile(PROGRAM, words, { timeout: 60_000, windowsHide: true }, (_, reply) => resolve(reply));
      child.stdin.on("error", reject);
      child.stdin.end(JSON.stringify({ hook_event_name: event, cwd: directory, ...session, ...fields }));
    })
      .then((reply) => JSON.parse(reply).hookSpecificOutput ?? {})
      .catch(() => ({}));
  }

  return {
    async event({ event: { type, properties } }) {
      const parent = type === "session.created" && properties.info.parentID;
      if (parent) parents.set(properties.info.id, parents.get(parent) ?? parent);
      if (type === "session.compacted") await send("PreCompact", properties.sessionID);
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const replies = [];
      if (!started.has(sessionID)) replies.push(await send(parents.has(sessionID) ? "SubagentStart" : "SessionStart", sessionID));
      started.add(sessionID);
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n");
      if (!parents.has(sessionID)) replies.push(await send("UserPromptSubmit", sessionID, { prompt }));
      const text = replies.map((reply) => reply.additionalContext).filter(Boolean).join("\n");
      // Parts are ordered by their ids.
      if (text && parts.length) parts.push({ id: `${parts.at(-1).id}g`, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (!GUARD || tool !== "bash") return;
      const reply = await send("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (reply.permissionDecision === "deny") throw new Error(reply.permissionDecisionReason);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!TOOLS.includes(tool) || !result) return;
      const response = tool === "bash" ? { output: result.output, exit_code: result.metadata?.exit } : {};
      const reply = await send("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_response: response });
      if (reply.additionalContext) result.output += `\n\n${reply.additionalContext}`;
    },

    async dispose() {
      for (const id of started) if (!parents.has(id)) await send("SessionEnd", id);
    },
  };
};
