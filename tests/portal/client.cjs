// Uses the engine's official JavaScript client through the proxy, and prints what it saw.
const { Client } = require("client");

const [node, catalogue, scratch] = process.argv.slice(2);
const client = new Client({ node, compression: "gzip", headers: { "X-Esrec-Weights": "recentness=-1" } });
const bodyOf = (reply) => reply.body ?? reply; // OpenSearch's client wraps it
const body = { query: { match: { text: "coral reef" } } };

async function main() {
  const single = bodyOf(await client.search({ index: catalogue, body }));
  const multiple = bodyOf(await client.msearch({ body: [{ index: catalogue }, body] }));
  const bulk = await client.helpers.bulk({
    datasource: Array.from({ length: 500 }, (_, number) => ({ number })),
    onDocument: () => ({ index: { _index: scratch } }),
  });
  await client.indices.refresh({ index: scratch });
  let scrolled = 0;
  for await (const _ of client.helpers.scrollDocuments({ index: scratch, size: 120 })) scrolled += 1;
  console.log(
    JSON.stringify({
      firstYear: single.hits.hits[0]._source.year,
      firstYearOfMsearch: multiple.responses[0].hits.hits[0]._source.year,
      indexed: bulk.successful,
      scrolled,
    }),
  );
}

main();
