-- Runs the cases of one file of `cases`, each with a new runtime. tests/suite/love.rs starts it as `love GAME FILE`.
-- A third word runs only the cases whose names hold that word.

local support = require "support"

---@param args string[]
function love.load(args)
  local cases, names, failures = require("cases." .. args[1]), {}, 0
  for name in pairs(cases) do
    if name:find(args[2] or "", 1, true) then names[#names + 1] = name end
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local runtime = support.begin()
    local hasPassed, message = xpcall(cases[name], debug.traceback, runtime)
    if not hasPassed then
      failures = failures + 1
      io.stderr:write(name, " failed: ", message, "\n\n")
    end
    runtime:release()
  end
  if failures > 0 or #names == 0 then os.exit(1) end
  print("passed")
  love.event.quit()
end

---@param message string
function love.errorhandler(message)
  io.stderr:write(debug.traceback(message), "\n")
  os.exit(1)
end
