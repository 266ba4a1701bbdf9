import type { Model, Tool } from '../../core/model.js'
import { isJsonObject, type Json } from '../../text/json.js'

const NO_PARAMETERS = { type: 'object', properties: {}, additionalProperties: false }

/** Gemini writes a schema's types in capitals. */
const fromGemini = (declared: Json): Json =>
  JSON.parse(JSON.stringify(declared).replace(/"type":"[A-Z]+"/g, (type) => type.toLowerCase()))

/** In any vendor's shape. A vendor's own tool, such as its web search, may have only a type. */
function toolIn(written: Json): Tool[] {
  const tool = isJsonObject(written) ? (written.function ?? written) : undefined
  if (!isJsonObject(tool)) return []
  if (Array.isArray(tool.functionDeclarations)) return tool.functionDeclarations.map(fromGemini).flatMap(toolIn)
  const parameters = tool.parameters ?? tool.input_schema ?? tool.parametersJsonSchema ?? tool.parameters_json_schema
  return [{ name: String(tool.name ?? tool.type), parameters: isJsonObject(parameters) ? parameters : NO_PARAMETERS }]
}

/** Those of its `tools`, and those that its `params` send. */
export function offeredTools({ tools = [], params }: Pick<Model, 'tools' | 'params'>): Tool[] {
  return [
    ...tools,
    ...[params.tools, params.functions].flatMap((list) => (Array.isArray(list) ? list.flatMap(toolIn) : [])),
  ]
}
