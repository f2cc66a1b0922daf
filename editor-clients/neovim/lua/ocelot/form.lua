-- The range dialog's text: a line `path = range` for each input, then `assume: expression`, and the notes beside them.

local M = {}

---@class ocelot.Entry
---@field path? string A range's left side. A precondition has none.
---@field text string The range or the expression.
---@field column integer Where that starts, in bytes from 0.

---@param line string
---@return ocelot.Entry?
function M.parse(line)
  local head, text = line:match('^(%s*assume: ?)(.*)')
  if head then
    return { text = vim.trim(text), column = #head }
  end
  head, text = line:match('^(%s*[^=%s][^=]*= ?)(.*)')
  return head and { path = vim.trim(head:match('[^=]*')), text = vim.trim(text), column = #head } or nil
end

--- The first text of the dialog, from the answer to `ocelot.describeInputs`.
---@return string[]
function M.lines(description)
  local names, lines, width = {}, {}, 0
  ---@type { path: string, range: string, depth?: integer }[]
  local entries = vim.list_extend(vim.list_slice(description.inputs), description.stale)
  for index, entry in ipairs(entries) do
    names[index] = ('  '):rep(math.min(entry.depth or 0, 4)) .. entry.path
    width = math.max(width, vim.fn.strdisplaywidth(names[index]))
  end
  for index, name in ipairs(names) do
    lines[index] = name .. (' '):rep(width - vim.fn.strdisplaywidth(name)) .. ' = ' .. entries[index].range
  end
  for _, each in ipairs(description.assume) do
    table.insert(lines, 'assume: ' .. each.text)
  end
  table.insert(lines, 'assume: ')
  return lines
end

--- The `ranges` and `assume` of a command.
---@param lines string[]
---@return { ranges: table<string, string>, assume: string[] }
function M.limits(lines)
  local limits = { ranges = vim.empty_dict(), assume = {} }
  for entry in vim.iter(lines):map(M.parse) do
    if entry.path then
      limits.ranges[entry.path] = limits.ranges[entry.path] or entry.text
    elseif entry.text ~= '' then
      table.insert(limits.assume, entry.text)
    end
  end
  return limits
end

--- The server may space a path in its own way.
local function squeezed(text)
  return (text:gsub('%s', ''))
end

local function find(list, field, value)
  return vim.iter(list):find(function(each)
    return squeezed(each[field]) == squeezed(value)
  end)
end

local function error_of(item)
  return item and item.error ~= vim.NIL and item.error or nil
end

---@class ocelot.Note
---@field input? table The server's description of the line's input.
---@field hint? string What could be typed in an empty field.
---@field error? string Why nothing can be generated yet.
---@field stale? string Why a remembered range is left out.

--- What to say about each line, from the server's answer about those lines.
---@param lines string[]
---@param remembered table<string, boolean> The paths that the dialog opened with. Any other unknown path is a mistake.
---@return ocelot.Note[]
function M.notes(lines, description, remembered)
  local notes, seen = {}, {}
  for row, line in ipairs(lines) do
    local entry, note = M.parse(line), {}
    if not entry then
      note.error = line:match('%S') and 'Write PATH = RANGE, or assume: EXPRESSION.'
    elseif not entry.path then
      note.hint = entry.text == '' and 'a C expression that every test must satisfy' or nil
      note.error = error_of(find(description.assume, 'text', entry.text))
    elseif seen[squeezed(entry.path)] then
      note.error = ("'%s' has a line already. Delete one of them."):format(entry.path)
    else
      local stale = entry.text ~= '' and find(description.stale, 'path', entry.path)
      seen[squeezed(entry.path)] = true
      note.input = find(description.inputs, 'path', entry.path)
      note.hint = entry.text == '' and note.input and note.input.limits or nil
      note.error = error_of(note.input)
      if stale then
        note[remembered[entry.path] and 'stale' or 'error'] = stale.reason
      end
    end
    notes[row] = note
  end
  return notes
end

return M
