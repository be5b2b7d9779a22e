-- Has the library's OpenGL renderer draw into LÖVE's context, with LÖVE's present target, transform and colour.

local ffi = require "ffi"
local here = (...):match("(.*)%.")
local library, check, Result = require(here .. ".library"), require(here .. ".check"), require(here .. ".result")
local camera, context = require(here .. ".camera"), require(here .. ".context")

local C = library.C

local ADVICE = [[
Moonspark draws with OpenGL 3.3 or OpenGL ES 3.0, but LÖVE is using %s %s (%s).
In LÖVE 12, put t.graphics.renderers = { "opengl" } in conf.lua. LÖVE 11 needs nothing in conf.lua, and uses such a version
if the graphics driver has it and LOVE_GRAPHICS_USE_GL2 is not set.]]

local matrix = ffi.new("float[16]")
local options = ffi.new("moonspark_draw_options", { size = ffi.sizeof("moonspark_draw_options"), has_layers = true, has_tint = true })
local tint, NO_INSTANCE = options.tint, ffi.new("moonspark_instance")
local count = ffi.new("size_t[1]")
local countHalves = ffi.cast("uint32_t *", count)

-- The first draw after an update gives the bounds. A draw of the whole runtime outranks a draw of one instance.
local NOT_DRAWN, INSTANCE_DRAWN, RUNTIME_DRAWN = 0, 1, 2

---It doesn't refer to its runtime's object, so that the runtime's finaliser can use it.
---@class moonspark.Drawing
---@field stepFraction number?
---@field private runtime ffi.cdata*
---@field private unit number LÖVE's units in a script's pixel
---@field private contextId integer? the context that the library's renderer was made in
---@field private boundsFrom "window"|"camera"|"game"
---@field private drawn integer
local Drawing = {}
Drawing.__index = Drawing

---@param runtime ffi.cdata*
---@param pixelsPerUnit number
---@return moonspark.Drawing
function Drawing.new(runtime, pixelsPerUnit)
  return setmetatable({ runtime = runtime, unit = 1 / pixelsPerUnit, boundsFrom = "window", drawn = NOT_DRAWN }, Drawing)
end

---Call this before each update or step. Until a draw has shown where the camera is, the bounds are the window.
function Drawing:beginPicture()
  self.drawn = NOT_DRAWN
  if self.boundsFrom == "window" and love.graphics and love.graphics.isCreated() then
    local width, height = love.graphics.getDimensions()
    library.call(C.moonspark_set_default_bounds, self.runtime, 0, 0, width * self.unit, height * self.unit)
  end
end

---@param left number? nil to follow the camera from the next draw on
---@param top number?
---@param right number?
---@param bottom number?
function Drawing:setBounds(left, top, right, bottom)
  if left then
    library.call(C.moonspark_set_default_bounds, self.runtime, left, top, right, bottom)
    self.boundsFrom = "game"
  elseif self.boundsFrom == "game" then
    self.boundsFrom = "camera"
  end
end

---@private
---@param rank integer
function Drawing:followCamera(rank)
  if self.boundsFrom == "game" or rank <= self.drawn then return end
  local left, top, right, bottom = camera.area(matrix)
  if not left then return end
  self.boundsFrom, self.drawn = "camera", rank
  library.call(C.moonspark_set_default_bounds, self.runtime, left, top, right, bottom)
end

---@private
function Drawing:createRenderer()
  local name, version = love.graphics.getRendererInfo()
  if not name:find("^OpenGL") then check.fail(ADVICE, name, version, "not OpenGL") end
  local status = library.try(C.moonspark_gl_create, self.runtime, context.loader())
  if status == C.MOONSPARK_INVALID then check.fail(ADVICE, name, version, library.lastError()) end
  library.accept(status)
  self.contextId = context.id()
end

---@param instance ffi.cdata*? the handle of an instance that is drawn alone, or nil for all the others
---@param lowest integer
---@param highest integer
function Drawing:draw(instance, lowest, highest)
  if not (love.graphics and love.graphics.isCreated()) then check.fail("effects can't be drawn without a window") end
  -- A phone's game has no context while it is in the background.
  if not love.graphics.isActive() then return end
  love.graphics.flushBatch()
  if not self.contextId or self.contextId ~= context.id() then self:createRenderer() end
  camera.writeMatrix(matrix)
  self:followCamera(instance and INSTANCE_DRAWN or RUNTIME_DRAWN)
  options.instance, options.lowest_layer, options.highest_layer = instance or NO_INSTANCE, lowest, highest
  options.has_blend, options.blend = self.stepFraction ~= nil, self.stepFraction or 0
  options.is_linear = love.graphics.isGammaCorrect()
  tint[0], tint[1], tint[2], tint[3] = love.graphics.getColor()
  if not library.call(C.moonspark_gl_draw, self.runtime, matrix, options) then check.fail("the runtime has been released") end
end

---@return integer
function Drawing:getDrawCalls()
  local isCounted = self.contextId and library.call(C.moonspark_gl_get_draw_calls, self.runtime, count)
  return isCounted and Result.sizeAt(countHalves, 0) or 0
end

---Frees the renderer's objects, unless they have gone with their context.
function Drawing:release()
  if self.contextId and self.contextId == context.id() then library.try(C.moonspark_gl_destroy, self.runtime) end
end

return Drawing
