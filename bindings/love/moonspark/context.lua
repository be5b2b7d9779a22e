-- LÖVE's OpenGL context, found through SDL.

local ffi = require "ffi"

-- The names are our own, so that they can't clash with a game's declarations of the same functions.
ffi.cdef [[
void *moonspark_sdl_get_proc_address(const char *name) asm("SDL_GL_GetProcAddress");
void *moonspark_sdl_current_window(void) asm("SDL_GL_GetCurrentWindow");
uint32_t moonspark_sdl_window_id(void *window) asm("SDL_GetWindowID");
// It returns a pointer, which would be garbage in Lua. The low half is enough to show that the pointer is not null.
uint32_t moonspark_sdl_has_window(uint32_t id) asm("SDL_GetWindowFromID");
]]

local context = {}
local sdl, lastId = nil, 0

---SDL is opened only once there is drawing to do, so that a game with no window doesn't depend on it.
---@return ffi.namespace*
local function openSdl()
  local isLinked = pcall(function() return ffi.C.moonspark_sdl_window_id end)
  return isLinked and ffi.C or ffi.load(love.getVersion() >= 12 and "SDL3" or "SDL2")
end

---A number that changes when love.window.setMode replaces the window and its context. It is 0 if there is no context.
---@return integer
function context.id()
  sdl = sdl or openSdl()
  if lastId == 0 or sdl.moonspark_sdl_has_window(lastId) == 0 then
    local window = sdl.moonspark_sdl_current_window()
    lastId = window ~= nil and sdl.moonspark_sdl_window_id(window) or 0
  end
  return lastId
end

---@return ffi.cdata* loader a moonspark_gl_loader
function context.loader()
  sdl = sdl or openSdl()
  return sdl.moonspark_sdl_get_proc_address
end

return context
