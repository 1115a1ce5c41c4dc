// The least that a Node router does: load the official SDK and make one request.
import { TypeSafeClient } from "@typesafe-ai/sdk";

// The mock takes no compressed body, and jev sends none.
const reply = await new TypeSafeClient({ compression: false }).systemOne(JSON.parse(process.argv[2]));
console.log(JSON.stringify(reply.answers));
