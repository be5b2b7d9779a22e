-- Turns the paths that a game gives into the form that the library takes.

local check = require((...):match("(.*)%.") .. ".check")

local paths = {}

---@param path string as love.filesystem takes it, or with backslashes
---@return string[] names of its folders and its file, from the top
local function namesOf(path)
  local names = {}
  for name in path:gmatch("[^/\\]+") do
    if name == ".." then
      if not table.remove(names) then check.fail("%s is outside of the game's folder", path) end
    elseif name ~= "." then
      names[#names + 1] = name
    end
  end
  return names
end

---The library matches letter case only under an effect's root, so the root itself is matched here.
---@param folder string
---@param name string
---@return string name as the folder spells it, if just one name there differs only in letter case
local function respell(folder, name)
  local matches = {}
  for _, other in ipairs(love.filesystem.getDirectoryItems(folder)) do
    if other == name then return name end
    if other:lower() == name:lower() then matches[#matches + 1] = other end
  end
  return #matches == 1 and matches[1] or name
end

---@param path string
---@return string path with only single forward slashes, and with no "." or ".."
function paths.plain(path) return table.concat(namesOf(path), "/") end

---@param path string a script's
---@param root string? by default the script's folder
---@return string root, string path from the root
function paths.split(path, root)
  check.text(path, "an effect's path")
  if root ~= nil then check.text(root, "an effect's root") end
  local names = namesOf(path)
  local rootNames = root and namesOf(root) or { unpack(names, 1, #names - 1) }
  local found = ""
  for index, name in ipairs(rootNames) do
    if index >= #names or name:lower() ~= names[index]:lower() then check.fail("%s is not in %s", path, root) end
    found = (index > 1 and found .. "/" or "") .. respell(found, name)
  end
  return found, table.concat(names, "/", #rootNames + 1)
end

return paths
