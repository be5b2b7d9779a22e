-- LÖVE's side of the benchmarks. `love . NAME N` runs one of `benchmarks`, and prints milliseconds, then particles.
-- `love . NAME N nojit` does so with LuaJIT's compiler off, as LÖVE has it on ARM.

---@param warmup integer
---@param runs integer
---@param work fun()
---@return number milliseconds
local function mean(warmup, runs, work)
  local began
  for run = 1, warmup + runs do
    if run == warmup + 1 then began = love.timer.getTime() end
    work()
  end
  return (love.timer.getTime() - began) / runs * 1000
end

---@return love.Image
local function dot()
  local pixels = love.image.newImageData(64, 64)
  pixels:mapPixel(function(x, y) return 1, 1, 1, 1 - math.sqrt((x - 31.5) ^ 2 + (y - 31.5) ^ 2) / 32 end)
  local image = love.graphics.newImage(pixels, { mipmaps = true })
  image:setMipmapFilter("nearest")
  return image
end

---@param particles number how many are alive once it is steady
---@return love.ParticleSystem
local function newFountain(particles)
  local system = love.graphics.newParticleSystem(dot(), 16 + math.ceil(1.2 * particles))
  local settings = {
    EmissionRate = { particles / 2 }, ParticleLifetime = { 1, 3 }, Speed = { 100, 400 }, Direction = { -math.pi / 2 },
    Spread = { 1 }, LinearDamping = { 0.3 }, LinearAcceleration = { 0, 200 }, Spin = { -3, 3 }, Sizes = { 4 / 64, 8 / 64, 2 / 64 },
    Colors = { { 1, 1, 1, 1 }, { 1, 0.5, 0.125, 1 }, { 0.5, 0.06, 0, 0 } },
  }
  for name, values in pairs(settings) do
    system["set" .. name](system, unpack(values))
  end
  return system
end

---The time to step something and draw it, once it is steady.
---@param particles number
---@param system { update: fun(self: any, dt: number), getCount: fun(self: any): integer }
---@param draw fun()
---@return number milliseconds, integer particles
local function stepAndDraw(particles, system, draw)
  local canvas = love.graphics.newCanvas(1280, 720)
  for _ = 1, 200 do system:update(1 / 60) end
  return mean(3, math.max(5, 2e5 / particles), function()
    system:update(1 / 60)
    canvas:renderTo(draw)
    canvas:newImageData(1, 1, 0, 0, 1, 1)
  end), system:getCount()
end

local benchmarks = {}

---@param particles string
function benchmarks.own(particles)
  local system = newFountain(particles + 0)
  return stepAndDraw(particles + 0, system, function() love.graphics.draw(system, 640, 500) end)
end

---@param particles string
function benchmarks.binding(particles)
  package.path = "../../bindings/love/?.lua;../../bindings/love/?/init.lua"
  local effects = require("moonspark").newRuntime { seed = 0, threads = 1 }
  effects:newEffect("fountain.lua"):play(640, 500, { params = { rate = particles / 2 } })
  return stepAndDraw(particles + 0, effects, function() effects:draw() end)
end

---@param count string how many systems share the load
function benchmarks.fountain(count)
  local first = newFountain(100000 / count)
  local all = { first }
  for i = 2, count do all[i] = first:clone() end
  local time = mean(200, 120, function()
    for i = 1, #all do all[i]:update(1 / 60) end
  end)
  local particles = 0
  for i = 1, #all do particles = particles + all[i]:getCount() end
  return time, particles
end

function benchmarks.specks()
  local system, canvas = love.graphics.newParticleSystem(dot(), 100000), love.graphics.newCanvas(1280, 720)
  system:setParticleLifetime(1000)
  system:setEmissionArea("uniform", 640, 360)
  system:setSizes(4 / 64)
  system:emit(100000)
  return mean(3, 10, function()
    canvas:renderTo(function()
      love.graphics.clear()
      love.graphics.draw(system, 640, 360)
    end)
    -- Reading a pixel back waits for the drawing to end.
    canvas:newImageData(1, 1, 0, 0, 1, 1)
  end), system:getCount()
end

---@param args string[]
function love.load(args)
  if args[3] == "nojit" then jit.off() end
  print(benchmarks[args[1]](args[2]))
  love.event.quit()
end

---@param message string
function love.errorhandler(message)
  io.stderr:write(message, "\n")
  os.exit(1)
end
