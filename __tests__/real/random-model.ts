// Writes a tiny llama model of random weights as GGUF version 3. Its text is gibberish, but any server can run it.
const [WIDTH, HIDDEN, ALIGNMENT] = [64, 128, 32]
const TYPES = { uint32: 4, int32: 5, float32: 6, string: 8, array: 9 }

const bytesOf = (array) => Buffer.from(array.buffer)
const encode = {
  uint32: (n) => bytesOf(Uint32Array.of(n)),
  int32: (n) => bytesOf(Int32Array.of(n)),
  float32: (n) => bytesOf(Float32Array.of(n)),
  uint64: (n) => bytesOf(BigUint64Array.of(BigInt(n))),
  string: (text) => Buffer.concat([encode.uint64(Buffer.byteLength(text)), Buffer.from(text)]),
}

function field(name, type, value) {
  const head = Array.isArray(value)
    ? [encode.uint32(TYPES.array), encode.uint32(TYPES[type]), encode.uint64(value.length)]
    : [encode.uint32(TYPES[type])]
  return Buffer.concat([encode.string(name), ...head, ...[value].flat().map((item) => encode[type](item))])
}

export function randomModel() {
  const [NORMAL, UNKNOWN, CONTROL, BYTE] = [1, 2, 3, 6]
  const bytes = Array.from({ length: 256 }, (_, n) => `<0x${n.toString(16).toUpperCase().padStart(2, '0')}>`)
  const letters = [...'▁abcdefghijklmnopqrstuvwxyz{}":,']
  const tokens = ['<unk>', '<s>', '</s>', ...bytes, ...letters]
  const kinds = [UNKNOWN, CONTROL, CONTROL, ...bytes.map(() => BYTE), ...letters.map(() => NORMAL)]
  const fields = [
    field('general.architecture', 'string', 'llama'),
    field('llama.context_length', 'uint32', 1024),
    field('llama.embedding_length', 'uint32', WIDTH),
    field('llama.feed_forward_length', 'uint32', HIDDEN),
    field('llama.block_count', 'uint32', 1),
    field('llama.attention.head_count', 'uint32', 2),
    field('llama.attention.layer_norm_rms_epsilon', 'float32', 1e-5),
    field('tokenizer.ggml.model', 'string', 'llama'),
    field('tokenizer.ggml.tokens', 'string', tokens),
    field('tokenizer.ggml.token_type', 'int32', kinds),
  ]

  let seed = 1
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647
    return seed / 2_147_483_647 - 0.5
  }
  // Only letters get output weights, so that a greedy reply is valid text that never ends by itself.
  const speaksLetters = (n) => (/^[a-z]$/.test(tokens[Math.floor(n / WIDTH)]) ? random() : 0)
  const tensors = [
    ['token_embd', [WIDTH, tokens.length], random],
    ['output', [WIDTH, tokens.length], speaksLetters],
    ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => [name, [WIDTH], () => 1]),
    ...['q', 'k', 'v', 'output'].map((name) => [`blk.0.attn_${name}`, [WIDTH, WIDTH], random]),
    ...['gate', 'up'].map((name) => [`blk.0.ffn_${name}`, [WIDTH, HIDDEN], random]),
    ['blk.0.ffn_down', [HIDDEN, WIDTH], random],
  ]

  const header = [
    Buffer.from('GGUF'),
    encode.uint32(3),
    encode.uint64(tensors.length),
    encode.uint64(fields.length),
    ...fields,
  ]
  let data = Buffer.alloc(0)
  for (const [name, shape, weight] of tensors) {
    const float32 = encode.uint32(0)
    header.push(
      encode.string(`${name}.weight`),
      encode.uint32(shape.length),
      ...shape.map(encode.uint64),
      float32,
      encode.uint64(data.length),
    )
    const length = shape.reduce((a, b) => a * b)
    data = Buffer.concat([data, bytesOf(Float32Array.from({ length }, (_, n) => weight(n)))])
  }
  const head = Buffer.concat(header)
  return Buffer.concat([head, Buffer.alloc((ALIGNMENT - (head.length % ALIGNMENT)) % ALIGNMENT), data])
}
