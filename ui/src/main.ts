import '@fontsource-variable/inter/wght.css';
import '@fontsource-variable/jetbrains-mono/wght.css';
import './styles/tokens.css';
import './styles/base.css';
import './styles/table.css';
import { mount } from 'svelte';
import { keepFocusNear } from '#lib/focus';
import { fixLanguage } from '#lib/language';
import { guardPresses } from '#lib/presses';
import App from './App.svelte';

fixLanguage();
guardPresses();
keepFocusNear();
mount(App, { target: document.body });
