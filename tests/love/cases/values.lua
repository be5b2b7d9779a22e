-- Plain data, from the game to scripts and back.

local support = require "support"
local same = support.same

local cases = {}

function cases.plain_data_comes_back_as_it_went(runtime)
  local echo = support.probe(runtime, "e.shared.t")
  local long = {}
  for index = 1, 500 do long[index] = { index } end
  for _, value in ipairs {
    1.5, "é", false, {}, { 1, "two", { true } }, { a = { b = { c = 1 } } }, long,
    { 1, nil, 3 }, { [7] = "seven" }, { 1, nil, 3, x = 5 }, { [0] = "a", [-2] = "b" }, { [1e9] = 1 }, { ["07"] = 1 },
  } do
    runtime:share("t", value)
    same(echo(), value, 0)
  end
  runtime:share("t", nil)
  same(echo(), nil)
end

function cases.a_list_with_holes_keeps_its_number_keys_in_a_script(runtime)
  runtime:share("t", { [2] = "two", [7] = "seven" })
  same(support.probe(runtime, "{ e.shared.t[7], e.shared.t[2], e.shared.t[3] == nil, e.shared.t['7'] == nil }")(), { "seven", "two", true, true })
end

function cases.a_list_with_a_hole_keeps_its_named_fields(runtime)
  runtime:share("t", { 1, nil, 3, x = 5 })
  same(support.probe(runtime, "e.shared.t.x")(), 5)
end

function cases.what_is_not_plain_data_is_an_error(runtime)
  local cycle, doubled = {}, {}
  cycle.self = cycle
  for _ = 1, 40 do doubled = { doubled, doubled } end
  for words, value in pairs {
    ["holds itself"] = cycle, ["a function"] = { print }, ["a boolean for a key"] = { [true] = 1 },
    ["zero byte"] = "a\0b", ["more than"] = doubled, ["finite"] = { 0 / 0 },
  } do
    support.fails(words, runtime.share, runtime, "t", value)
  end
end

return cases
