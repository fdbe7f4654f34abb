// Makes one request with OpenAI's own library, and prints what came of it as lines of JSON.
// The arguments are the base address, the key, and the request or nothing for the list of models.
import OpenAI from "openai";

const [baseURL, apiKey, json] = process.argv.slice(2);
const client = new OpenAI({ baseURL, apiKey });
const print = (value) => console.log(JSON.stringify(value));

try {
  const request = json && JSON.parse(json);
  if (!request) {
    for await (const model of client.models.list()) print({ text: model.id });
  } else {
    const completion = request.stream
      ? await client.chat.completions.stream(request).on("content", (piece) => print({ piece })).finalChatCompletion()
      : await client.chat.completions.create(request);
    print({ text: completion.choices[0].message.content, tokens: completion.usage?.total_tokens });
  }
} catch (error) {
  print({ refusal: `${error.constructor.name}: ${error.error?.message ?? error.message}` });
}
