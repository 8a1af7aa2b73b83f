// Runs a state machine in aws-local-stepfunctions, and prints how it ended.
// Usage: node interpret.js DEFINITION NAME INPUT FUNCTION_URL
const { StateMachine } = require("aws-local-stepfunctions");

// The interpreter needs this, which Node.js has from version 22.
Promise.withResolvers ??= () => {
  const made = {};
  made.promise = new Promise((resolve, reject) => Object.assign(made, { resolve, reject }));
  return made;
};

const [definition, name, input, functionURL] = process.argv.slice(2);

async function invoke(payload) {
  const response = await fetch(functionURL, { method: "POST", body: JSON.stringify(payload) });
  const reply = await response.json();
  if (reply.errorType) {
    throw Object.assign(new Error(reply.errorMessage), { name: reply.errorType });
  }
  return reply;
}

const overrides = {
  taskResourceLocalHandlers: { Check: invoke, AnswerFailed: invoke },
  waitTimeOverrides: { Pause: 200 },
  retryIntervalOverrides: { Check: 100, AnswerFailed: 100 },
};

const context = { Execution: { Name: name } };

new StateMachine(JSON.parse(definition)).run(JSON.parse(input), { overrides, context }).result.then(
  () => console.log("SUCCEEDED"),
  (error) => console.log("FAILED", error.message),
);
