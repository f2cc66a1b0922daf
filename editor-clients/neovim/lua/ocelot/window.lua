-- How the range dialog looks: its floating window, and the notes drawn beside and under its lines.

local M = {}

local namespace = vim.api.nvim_create_namespace('ocelot.dialog')

local WIDTH = 78 -- columns, where the screen has them

local function width()
  return math.max(math.min(WIDTH, vim.o.columns - 4), 20)
end

--- Virtual lines do not wrap by themselves.
local function wrapped(text, group, indent)
  local lines = {}
  for word in text:gmatch('%S+') do
    local longer = #lines > 0 and lines[#lines] .. ' ' .. word
    if longer and vim.fn.strdisplaywidth(longer) <= width() - 2 then
      lines[#lines] = longer
    else
      table.insert(lines, (' '):rep(indent) .. word)
    end
  end
  return vim.tbl_map(function(line)
    return { { line, group } }
  end, lines)
end

local function keys(...)
  local chunks = {}
  for _, pair in ipairs({ ... }) do
    vim.list_extend(chunks, { { ' ' .. pair[1], 'OcelotKey' }, { ' ' .. pair[2] .. ' ', 'FloatBorder' } })
  end
  return chunks
end

local function switch_line(switches)
  local chunks = {}
  for _, switch in ipairs({ { 'gi', 'inline' }, { 'gs', 'skeleton' }, { 'gr', 'remember' } }) do
    local key, name = unpack(switch)
    vim.list_extend(chunks, { { ('[%s] %s '):format(switches[name] and 'x' or ' ', name) }, { key, 'OcelotKey' } })
    table.insert(chunks, { '   ' })
  end
  return chunks
end

--- In the middle of the screen, a little high, so that it grows downwards when a message appears.
local function place(height)
  local top = math.floor(vim.o.lines / 5)
  local room = vim.o.lines - vim.o.cmdheight - 3
  return {
    relative = 'editor',
    width = width(),
    height = math.max(math.min(height, room), 1),
    row = math.max(math.min(top, room - height), 0),
    col = math.floor((vim.o.columns - width()) / 2) - 1,
  }
end

---@param buffer integer
---@param name string The function's.
---@return integer window
function M.open(buffer, name)
  local window = vim.api.nvim_open_win(
    buffer,
    true,
    vim.tbl_extend('force', place(vim.api.nvim_buf_line_count(buffer)), {
      style = 'minimal',
      border = (vim.o.winborder == '' or vim.o.winborder == 'none') and 'rounded' or nil,
      title = (' Generate TC for %s '):format(name),
      title_pos = 'center',
      footer = keys({ 'Enter', 'generate' }, { 'Tab', 'next' }, { 'C-Space', 'suggest' }, { 'q', 'close' }),
      footer_pos = 'center',
    })
  )
  local options = vim.wo[window][0]
  options.wrap, options.foldenable, options.winfixbuf, options.scrolloff = false, false, true, 0
  options.foldcolumn, options.virtualedit = '1', 'onemore' -- a margin, and a place for the cursor in an empty field
  options.winhighlight = 'FoldColumn:NormalFloat'
  return window
end

---@param window integer
---@param view { signature: string, notes: ocelot.Note[], switches: table<string, boolean>, failure?: string }
function M.draw(window, view)
  local buffer = vim.api.nvim_win_get_buf(window)
  local rows = vim.api.nvim_buf_line_count(buffer)
  local height = rows
  local function mark(row, options)
    height = height + #(options.virt_lines or {})
    vim.api.nvim_buf_set_extmark(buffer, namespace, row - 1, 0, options)
  end

  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  local head = vim.list_extend(wrapped(view.signature, 'OcelotType', 0), { { { '' } } })
  mark(1, { virt_lines = head, virt_lines_above = true })
  for row, note in ipairs(vim.list_slice(view.notes, 1, rows)) do
    local below = wrapped(note.error or note.stale or '', note.error and 'OcelotError' or 'OcelotStale', 4)
    if row == rows then
      vim.list_extend(below, { { { '' } }, switch_line(view.switches) })
      vim.list_extend(below, wrapped(view.failure or '', 'OcelotError', 0))
    end
    -- The lower priority is drawn first. After the type, there would be no room left.
    mark(row, { virt_lines = below, virt_text = note.hint and { { note.hint, 'OcelotLimits' } }, priority = 1 })
    if note.input then
      local type = (note.input.origin == 'global' and 'global ' or '') .. note.input.type
      mark(row, { virt_text = { { ' ' .. type .. ' ', 'OcelotType' } }, virt_text_pos = 'eol_right_align' })
    end
  end

  vim.api.nvim_win_set_config(window, place(height))
  vim.api.nvim_win_call(window, function()
    if vim.fn.line('w0') == 1 or height <= vim.api.nvim_win_get_height(window) then
      vim.fn.winrestview({ topline = 1, topfill = #head }) -- lines above the first are scrolled out of sight otherwise
    end
  end)
end

return M
