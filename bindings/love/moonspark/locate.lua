-- Finds the shared library and opens it.

local ffi = require "ffi"

local FILE = ({ Windows = "moonspark.dll", OSX = "libmoonspark.dylib" })[ffi.os] or "libmoonspark.so"
local UTF8_CODE_PAGE = 65001

-- The names are our own, so that they can't clash with a game's declarations of the same functions.
if ffi.os == "Windows" then
  ffi.cdef [[
  int __stdcall moonspark_widen(unsigned page, unsigned flags, const char *text, int length, uint16_t *wide, int room)
    asm("MultiByteToWideChar");
  void *__stdcall moonspark_open_wide(const uint16_t *path) asm("LoadLibraryW");
  ]]
end

---LÖVE's paths are UTF-8, but on Windows ffi.load reads a path in the system's code page. So the library is opened by its
---wide path first. After that, its bare name finds it.
---@param path string
---@return ffi.namespace*
local function openOnWindows(path)
  local wide = ffi.new("uint16_t[?]", #path + 1)
  ffi.C.moonspark_widen(UTF8_CODE_PAGE, 0, (path:gsub("/", "\\")), -1, wide, #path + 1)
  if ffi.C.moonspark_open_wide(wide) == nil then error("can't open " .. path, 0) end
  return ffi.load(FILE)
end

---@return ffi.namespace*
return function()
  local files = love.filesystem
  local failures = {}
  for _, path in ipairs { files.getSource() .. "/" .. FILE, files.getSourceBaseDirectory() .. "/" .. FILE, FILE } do
    local isOpen, result = pcall(ffi.os == "Windows" and openOnWindows or ffi.load, path)
    if isOpen then return result end
    failures[#failures + 1] = result
  end
  error(("Moonspark needs %s, in or beside the game's folder, or installed:\n%s"):format(FILE, table.concat(failures, "\n")), 0)
end
