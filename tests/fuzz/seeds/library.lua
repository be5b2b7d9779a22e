local text, list = ("ab"):rep(1e3), table.create(1e3, "5")
local function again(depth) return depth > 0 and text:gsub("^a", function() return again(depth - 1) end) end
return fx.effect { tick = function(e)
  again(9)
  text:find("[" .. ("b"):rep(9) .. "a]*$")
  table.sort(list, string.byte)
  table.move(list, 1, 1e3, 2)
  local copy = buffer.fromstring(table.concat(list, text:sub(1, 9)) .. string.format("%.99f %q", 1e308, text))
  e.state.n = utf8.len(buffer.tostring(copy)) + #text:split("b") + (tonumber(text) or 0)
end }
