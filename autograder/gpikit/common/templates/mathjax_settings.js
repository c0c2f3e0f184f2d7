window.MathJax = {startup: {typeset: false}, options: {enableMenu: false, enableAssistiveMml: false}};
