-- What the cases share: playing a script, looking at pixels, and expecting errors.

local moonspark = require "moonspark"

local support = { GREY = { 0.4, 0.4, 0.4 }, RED = { 1, 0, 0 }, GREEN = { 0, 1, 0 }, BLUE = { 0, 0, 1 } }
local scripts = 0

---Puts LÖVE's state back, and makes a runtime in which a script's fault fails the case.
---@param settings moonspark.Settings?
---@return moonspark.Runtime
function support.begin(settings)
  if love.graphics then
    while love.graphics.getStackDepth() > 0 do love.graphics.pop() end
    love.graphics.reset()
  end
  local runtime = moonspark.newRuntime(settings or { seed = 1 })
  runtime:setUpdateBudget(math.huge)
  runtime:setPrewarmBudget(math.huge)
  function runtime.onError(message) error(message) end
  return runtime
end

---@param runtime moonspark.Runtime
---@param script string
---@return moonspark.Effect
function support.load(runtime, script)
  scripts = scripts + 1
  runtime:setFile(("script%d.lua"):format(scripts), script)
  return runtime:newEffect(("script%d.lua"):format(scripts))
end

---Plays a script in the middle of a 64 × 64 picture, and updates once.
---@param runtime moonspark.Runtime
---@param script string
---@param options moonspark.PlayOptions?
---@return moonspark.Instance
function support.play(runtime, script, options)
  local instance = support.load(runtime, script):play(32, 32, options)
  runtime:update(0.05)
  return instance
end

---@param keys string
---@return string emitter of one square, 32 wide
function support.square(keys) return "fx.emitter { burst = 1, lifetime = 99, texture = 'square', size = 32, " .. keys .. " }" end

---Plays a script that tells the game some of what it sees.
---@param runtime moonspark.Runtime
---@param expression string Lua that may read `e`
---@param options moonspark.PlayOptions?
---@return fun(): any ask updates, and gives the expression's value
---@return moonspark.Instance
function support.probe(runtime, expression, options)
  local script = ("return fx.effect { tick = function(e) e:signal('seen', { value = %s }) end, fx.emitter {} }"):format(expression)
  local instance = support.load(runtime, script):play(32, 32, options)
  return function()
    local seen
    function runtime.onSignal(from, _, args)
      if from == instance then seen = args end
    end
    runtime:update(0.05)
    return assert(seen, "the script took no step").value
  end, instance
end

---Draws over grey, and gives the pixels.
---@param draw fun()
---@param canvas love.Canvas? by default a plain canvas of 64 × 64
---@return love.ImageData
function support.picture(draw, canvas)
  canvas = canvas or love.graphics.newCanvas(64, 64)
  love.graphics.push("all")
  love.graphics.setCanvas { canvas, stencil = true }
  love.graphics.clear(0.4, 0.4, 0.4, 1)
  draw()
  love.graphics.pop()
  return canvas:newImageData()
end

---Draws to the window over grey, and gives the pixels.
---@param draw fun()
---@return love.ImageData
function support.screenshot(draw)
  local shot
  love.graphics.push("all")
  love.graphics.clear(0.4, 0.4, 0.4, 1)
  draw()
  love.graphics.pop()
  love.graphics.captureScreenshot(function(pixels) shot = pixels end)
  love.graphics.present()
  return shot
end

---@param value any
---@return string
local function show(value)
  if type(value) ~= "table" then return type(value) == "string" and ("%q"):format(value) or tostring(value) end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = ("[%s] = %s"):format(show(key), show(item)) end
  return "{ " .. table.concat(parts, ", ") .. " }"
end

---@param got any
---@param wanted any
---@param tolerance number
---@return boolean
local function isSame(got, wanted, tolerance)
  if type(got) == "number" and type(wanted) == "number" then return math.abs(got - wanted) <= tolerance end
  if type(got) ~= "table" or type(wanted) ~= "table" then return got == wanted end
  for key in pairs(got) do
    if wanted[key] == nil then return false end
  end
  for key, item in pairs(wanted) do
    if not isSame(got[key], item, tolerance) then return false end
  end
  return true
end

---Compares plain data.
---@param got any
---@param wanted any
---@param tolerance number?
function support.same(got, wanted, tolerance)
  if not isSame(got, wanted, tolerance or 1e-3) then error(show(got) .. " is not " .. show(wanted), 2) end
end

---@param picture love.ImageData
---@param x integer
---@param y integer
---@param wanted number[] red, green, blue and perhaps alpha
function support.shows(picture, x, y, wanted)
  local got = { unpack({ picture:getPixel(x, y) }, 1, #wanted) }
  if not isSame(got, wanted, 0.03) then error(("at %d, %d, %s is not %s"):format(x, y, show(got), show(wanted)), 2) end
end

---@param words string
---@param action function
---@param ... any
---@return string message
function support.fails(words, action, ...)
  local isFine, message = pcall(action, ...)
  if isFine or not message:find(words, 1, true) then error(("wanted '%s', but got: %s"):format(words, isFine and "no error" or message), 2) end
  return message
end

---@param runtime moonspark.Runtime
---@param condition fun(): any
function support.updateUntil(runtime, condition)
  for _ = 1, 3000 do
    runtime:update(0)
    if condition() then return end
    love.timer.sleep(0.02)
  end
  error("it never happened", 2)
end

---@param width integer
---@param height integer
---@param color number[]
---@param format love.PixelFormat?
---@return love.ImageData
function support.filled(width, height, color, format)
  local image = love.image.newImageData(width, height, format)
  image:mapPixel(function() return color[1], color[2], color[3], 1 end)
  return image
end

return support
