// The least that a Node router does: load the official SDK and make one request.
import { TypeSafeClient } from "@typesafe-ai/sdk";

const reply = await new TypeSafeClient().systemOne(JSON.parse(process.argv[2]));
console.log(JSON.stringify(reply.answers));
