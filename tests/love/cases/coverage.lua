-- The binding offers all that the C interface does.

local OWN_RENDERER = "it is for a host with a renderer of its own"

-- The functions of C that the binding does without, and why.
local EXEMPT = {
  moonspark_load = "files come from love.filesystem, through moonspark_load_memory",
  moonspark_prepare = "files come from love.filesystem, through moonspark_prepare_memory",
  moonspark_discard = "every effect that is prepared is added, or goes with its runtime",
  moonspark_set_log = "a Lua function belongs to one thread, so moonspark_set_thread_callbacks takes it",
  moonspark_set_read_callback = "a Lua function belongs to one thread, so moonspark_set_thread_callbacks takes it",
  moonspark_set_number = "moonspark_set_value takes every kind of value",
  moonspark_set_bool = "moonspark_set_value takes every kind of value",
  moonspark_set_text = "moonspark_set_value takes every kind of value",
  moonspark_set_color = "moonspark_set_value takes every kind of value",
  moonspark_field = "a map arrives as a table",
  moonspark_get_frame = OWN_RENDERER,
  moonspark_get_frame_at = OWN_RENDERER,
  moonspark_set_scene_available = OWN_RENDERER,
}

local cases = {}

---@param pattern string captures names in the declarations
---@param exempt table<string, string>
local function assertAllUsed(pattern, exempt)
  local used, lacking, declared = {}, {}, {}
  for _, file in ipairs(love.filesystem.getDirectoryItems("moonspark")) do
    for name in love.filesystem.read("moonspark/" .. file):gmatch("C%.([%w_]+)") do used[name] = true end
  end
  for name in require("moonspark.declarations"):gmatch(pattern) do
    declared[name] = true
    assert(not (used[name] and exempt[name]), name .. " needs no exemption")
    if not (used[name] or exempt[name]) then lacking[#lacking + 1] = name end
  end
  assert(next(declared), "nothing is declared")
  assert(#lacking == 0, "the binding lacks " .. table.concat(lacking, ", "))
  for name in pairs(exempt) do assert(declared[name], name .. " is gone from C") end
end

function cases.every_function_is_called() assertAllUsed("(moonspark_[%w_]+)%(", EXEMPT) end

function cases.every_kind_of_event_param_shape_and_value_is_known()
  for _, family in ipairs { "EVENT", "PARAM", "SHAPE", "VALUE" } do assertAllUsed("(MOONSPARK_" .. family .. "_[%u_]+)", {}) end
end

return cases
