" The ranges file, and the range dialog.

if exists('b:current_syntax')
  finish
endif

syntax match ocelotPath /^[^=#]\+\ze=/
syntax match ocelotFunction /^\s*\[[^]]*\]/
syntax match ocelotAssume /^\s*assume:/
syntax match ocelotNumber /\<\d\w*\%(\.\d\w*\)\=/
syntax match ocelotString /'\%(\\.\|[^'\\]\)*'\|"\%(\\.\|[^"\\]\)*"/
syntax match ocelotComment /#.*/
syntax keyword ocelotConstant nonnull NULL

highlight default link ocelotPath Identifier
highlight default link ocelotFunction Function
highlight default link ocelotAssume Keyword
highlight default link ocelotNumber Number
highlight default link ocelotString String
highlight default link ocelotComment Comment
highlight default link ocelotConstant Constant

let b:current_syntax = 'ocelot-ranges'
